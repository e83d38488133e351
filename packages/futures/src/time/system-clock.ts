import { soon } from "../driver/host-turn.ts";
import { Clock } from "./clock.ts";

/** Hosts fire a longer delay at once. */
const MAX_HOST_DELAY_MS = 2 ** 31 - 1;

// On Node, `performance` is a getter on the global object.
const time = performance;

/**
 * Serves every timer from one host timer. That one is left aimed too early rather than moved,
 * because most timeouts are cancelled and a host timer costs far more than a heap entry.
 */
class SystemClock extends Clock {
  private alarm: ReturnType<typeof setTimeout> | undefined = undefined;
  private alarmAt = Infinity;
  private isReleaseQueued = false;

  now(): number {
    return time.now();
  }

  protected override timerAdded(deadline: number): void {
    if (deadline >= this.alarmAt) return;
    clearTimeout(this.alarm);
    this.alarmAt = deadline;
    const delay = Math.max(0, Math.ceil(deadline - this.now()));
    this.alarm = setTimeout(this.ring, Math.min(delay, MAX_HOST_DELAY_MS));
  }

  protected override timersEmptied(): void {
    if (this.isReleaseQueued) return;
    this.isReleaseQueued = true;
    soon(this.release);
  }

  private readonly ring = (): void => {
    this.alarmAt = Infinity;
    this.fireDue();
    this.timerAdded(this.nextDeadline ?? Infinity);
  };

  /** Lets the process exit, unless a new timer has come meanwhile. */
  private readonly release = (): void => {
    this.isReleaseQueued = false;
    if (this.timerCount > 0) return;
    clearTimeout(this.alarm);
    this.alarmAt = Infinity;
  };
}

/** Real time, as `performance.now()` gives it. A waiting timer keeps the process alive. */
export const systemClock: Clock = new SystemClock();
