import { UsageError } from "../errors.ts";
import { Clock } from "./clock.ts";

/**
 * A clock that starts at 0 and moves only when told to. Moving it wakes every timer that is due;
 * their tasks run later, and see the final time.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedClock, sleep } from "@pendant/futures";
 *
 * const clock = new SimulatedClock();
 * const woken = sleep(3_600_000, { clock }).then(() => clock.now());
 * clock.advanceToNext();
 * assert.equal(await woken, 3_600_000);
 * ```
 */
export class SimulatedClock extends Clock {
  private time = 0;

  /** The simulated time. */
  now(): number {
    return this.time;
  }

  /** Moves forward by `ms`. Advancing by exactly `d` fires `sleep(d)`. */
  advance(ms: number): void {
    this.advanceTo(this.time + ms);
  }

  /**
   * Moves forward to `time`.
   * @throws {UsageError} if that is in the past, or not finite.
   */
  advanceTo(time: number): void {
    if (!Number.isFinite(time) || time < this.time) {
      throw new UsageError(
        `A clock at ${this.time} cannot move to ${time}. Give a finite time that is not earlier.`,
      );
    }
    this.time = time;
    this.fireDue();
  }

  /** Moves to the next deadline. Gives false, and stays, if no timer waits. */
  advanceToNext(): boolean {
    const deadline = this.nextDeadline;
    if (deadline !== undefined) this.advanceTo(deadline);
    return deadline !== undefined;
  }
}
