import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { MAX_HOST_DELAY_MS } from "@pendant/futures/internal";
import { Pauses } from "./pauses.ts";

/** The silence that is checked before any read has said what pause it looks for. */
const DEFAULT_CHECK_MS = 5;
/** How late a timer may be on an event loop that is not stalled. */
const SLACK_MS = 2;

/**
 * Times the input of a real terminal. Linux does not, and a stalled event loop makes steady input
 * look like two bursts. So a timer checks that the line is silent, and a pause that the timer should
 * have seen, and has not, does not count.
 */
export class Arrivals extends Pauses {
  private readonly isSilent: () => boolean;
  /** The pause that a read last looked for. */
  private sought: number | undefined = undefined;
  private lastAt = 0;
  /** When the silence is to be checked. Infinity once it has been seen, or if nobody cares. */
  private checkAt = Infinity;
  private timer: ReturnType<typeof setTimeout> | undefined = undefined;

  /** `isSilent` says whether the kernel is known to hold no input. */
  constructor(isSilent: () => boolean) {
    super();
    this.isSilent = isSilent;
  }

  /** Notes that `count` bytes have just been taken from the kernel, for a read or ahead of one. */
  note(count: number, isAhead: boolean): void {
    const now = performance.now();
    this.add(count, now > this.checkAt + SLACK_MS ? 0 : now - this.lastAt);
    this.lastAt = now;
    this.checkAt = now + (this.sought ?? (isAhead ? DEFAULT_CHECK_MS : Infinity));
    if (this.timer === undefined && this.checkAt !== Infinity) this.check();
  }

  override find(unread: number, ms: number, held: number): number | undefined {
    if (ms !== this.sought) {
      const isSeen = this.sought !== undefined && this.checkAt === Infinity;
      this.sought = ms;
      this.stop();
      if (!isSeen) this.checkAt = this.lastAt + ms;
      if (!isSeen) this.check();
    }
    return super.find(unread, ms, held);
  }

  /** For an `isSilent` that cannot ask the kernel: the line is silent if the host then finds no input. */
  checkAfterHostTurn(): void {
    const { lastAt } = this;
    // On Deno an immediate alone can come before the sockets have had their turn.
    setImmediate(() =>
      setTimeout(() => {
        if (this.lastAt === lastAt) this.checkAt = Infinity;
      }).unref()
    );
  }

  /** Cancels the check. */
  stop(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private readonly check = (): void => {
    const ms = Math.min(this.checkAt - performance.now(), MAX_HOST_DELAY_MS);
    this.timer = ms > 0 ? setTimeout(this.check, Math.ceil(ms)) : undefined;
    if (this.timer !== undefined) this.timer.unref();
    else if (this.isSilent()) this.checkAt = Infinity;
  };
}
