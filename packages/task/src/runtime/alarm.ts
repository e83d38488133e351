import { type Clock, Context, Timer } from "@pendant/futures";

/** Even a grace period of zero ends from the clock, never inside the call that began it. */
const SHORTEST_MS = 0.001;

/** Calls back at the end of a grace period. The callback may cancel and wake tasks, not run them. */
export class Alarm extends Context {
  readonly clock: Clock;
  readonly name = "grace period";
  readonly isFinished = false;
  readonly wake: () => void;
  private readonly timer: Timer;

  constructor(clock: Clock, ms: number, callback: () => void) {
    super();
    this.clock = clock;
    this.wake = callback;
    this.timer = Timer.after(clock, Math.max(ms, SHORTEST_MS));
    this.timer.expired(this);
  }

  cancel(): void {
    this.timer.cancel();
  }
}
