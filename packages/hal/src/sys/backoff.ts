import { type Context, systemClock, Timer } from "@pendant/futures";

const [FIRST_MS, LONGEST_MS] = [1, 32];

/** Stands in for a `Readiness` where the kernel has no event to give. Each pause is longer. */
export class Backoff {
  private timer: Timer | undefined = undefined;
  private ms = FIRST_MS;

  wait(cx: Context, reason: string): void {
    if (this.timer?.expired(cx, reason) === false) return;
    this.timer = Timer.after(systemClock, this.ms);
    this.timer.expired(cx, reason);
    this.ms = Math.min(2 * this.ms, LONGEST_MS);
  }

  wake(): void {
    this.timer?.wake();
    this.cancel();
  }

  cancel(): void {
    this.timer?.cancel();
    this.timer = undefined;
    this.ms = FIRST_MS;
  }
}
