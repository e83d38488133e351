import type { Context, Poll } from "@pendant/futures";
import { Inbox } from "@pendant/streams";
import { Arrivals } from "./arrivals.ts";

/** An inbox that knows where its input paused. A port's input never ends, and can only fail. */
export class TimedInbox extends Inbox {
  private readonly arrivals: Arrivals;

  /** `isListening` says whether new input would be put in at the event loop's next turn. */
  constructor(path: string, isListening: () => boolean) {
    super(`input from ${path}`);
    this.arrivals = new Arrivals(() => {
      if (isListening()) this.arrivals.checkAfterHostTurn();
      return false;
    });
  }

  override put(chunk: Uint8Array): void {
    this.arrivals.note(chunk.length, !this.isAwaited);
    super.put(chunk);
  }

  override poll(cx: Context): Poll<Uint8Array | null> {
    this.arrivals.trim(this.size);
    return super.poll(cx);
  }

  override drop(count?: number): void {
    super.drop(count);
    this.arrivals.trim(this.size);
  }

  /** As `Source.findPause`. */
  findPause(unread: number, ms: number): number | undefined {
    return this.arrivals.find(unread, ms, this.size);
  }

  /** Drops what it holds, and stops timing the input. */
  close(): void {
    this.drop();
    this.arrivals.stop();
  }
}
