import { checkOptions } from "../checks.ts";
import type { Timer } from "./timer.ts";
import { TimerQueue } from "./timer-queue.ts";

/** Chooses the clock of one timed operation. */
export interface ClockOptions {
  /** By default, the clock of the polling task. */
  readonly clock?: Clock;
}

/** The clock that `options` names, if any. `caller` is for the error about any other option. */
export function clockOf(options: ClockOptions | undefined, caller: string): Clock | undefined {
  if (options === undefined) return undefined;
  checkOptions(options, ["clock"], caller);
  return options.clock;
}

/**
 * A monotonic source of time, in milliseconds, and the timers that wait on it.
 *
 * For another source of time, subclass it: write `now`, and have `fireDue` called when a deadline
 * has come. `timerAdded` is told of each deadline.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Clock, sleep } from "@pendant/futures";
 *
 * // Takes its time from the records of a log that is being replayed.
 * class ReplayClock extends Clock {
 *   private time = 0;
 *
 *   now(): number {
 *     return this.time;
 *   }
 *
 *   replay(record: { time: number }): void {
 *     this.time = record.time;
 *     this.fireDue();
 *   }
 * }
 *
 * const clock = new ReplayClock();
 * const woken = sleep(1000, { clock }).then(() => clock.now());
 * clock.replay({ time: 1200 });
 * assert.equal(await woken, 1200);
 * ```
 */
export abstract class Clock {
  private readonly timers = new TimerQueue<Timer>();

  /** The current time. Only differences between readings have meaning. */
  abstract now(): number;

  /** The earliest deadline that a timer waits for, if any does. */
  get nextDeadline(): number | undefined {
    return this.timers.first?.deadline;
  }

  /** How many timers are waiting. */
  get timerCount(): number {
    return this.timers.size;
  }

  /** Told of each new timer. The clock must call `fireDue` at or soon after `deadline`. */
  protected timerAdded(_deadline: number): void {}

  /** Told when cancelling a timer has left none. */
  protected timersEmptied(): void {}

  /** Wakes every timer that is due at `now`, by deadline and then by order of registration. */
  protected fireDue(now: number = this.now()): void {
    for (let timer; (timer = this.timers.first) !== undefined && timer.deadline <= now;) {
      this.timers.remove(timer);
      timer.fire();
    }
  }

  /** For `Timer` alone. @internal */
  add(timer: Timer): void {
    this.timers.add(timer);
    this.timerAdded(timer.deadline);
  }

  /** For `Timer` alone. @internal */
  remove(timer: Timer): void {
    this.timers.remove(timer);
    if (this.timers.size === 0) this.timersEmptied();
  }
}
