import { checkDelay } from "../checks.ts";
import type { Context } from "../context.ts";
import { Waker } from "../waker.ts";
import type { Clock } from "./clock.ts";

/** Values of `index` for a timer that is in no queue. */
const UNQUEUED = -1;
const FIRED = -2;

/**
 * One place in a clock's queue: the timing part of a hand-written future. Make it when the wait
 * begins, ask `expired` on each poll, and `cancel` it when the future finishes or is dropped.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Context, Future, PENDING, type Poll, Timer } from "@pendant/futures";
 *
 * class Conversion extends Future<number> {
 *   private timer?: Timer;
 *
 *   protected poll(cx: Context): Poll<number> {
 *     this.timer ??= Timer.after(cx.clock, 5);
 *     return this.timer.expired(cx, "the converter") ? 512 : PENDING;
 *   }
 *
 *   protected override abandon(): void {
 *     this.timer?.cancel();
 *   }
 * }
 *
 * assert.equal(await new Conversion(), 512);
 * ```
 */
export class Timer extends Waker {
  /** When it is due, on its clock. */
  declare deadline: number;
  /** For the queue alone. @internal */
  declare sequence: number;
  /** For the queue alone. @internal */
  declare index: number;
  /** For the queue alone. @internal */
  declare earlier: this | undefined;
  /** For the queue alone. @internal */
  declare later: this | undefined;
  declare private readonly clock: Clock;

  private constructor(clock: Clock, deadline: number, now: number) {
    super();
    this.deadline = deadline;
    this.sequence = 0;
    this.index = deadline <= now ? FIRED : UNQUEUED;
    this.earlier = this.later = undefined;
    this.clock = clock;
    if (deadline > now && deadline !== Infinity) clock.add(this);
  }

  /** Starts a timer that is due `ms` from now. */
  static after(clock: Clock, ms: number): Timer {
    const now = clock.now();
    return new Timer(clock, now + checkDelay(ms), now);
  }

  /** Starts a timer that is due when the clock reads `time`. */
  static at(clock: Clock, time: number): Timer {
    return new Timer(clock, checkDelay(time, "A deadline"), clock.now());
  }

  /** Gives true once the timer has fired. Until then it stores the polling task. */
  expired(cx: Context, reason = "a timer"): boolean {
    if (this.index === FIRED) return true;
    this.store(cx, reason);
    return false;
  }

  /** Leaves the queue and empties the waker. It is harmless after firing, or a second time. */
  cancel(): void {
    this.clear();
    if (this.index < 0) return;
    this.clock.remove(this);
    this.index = UNQUEUED;
  }

  /** For `Clock` alone. @internal */
  fire(): void {
    this.index = FIRED;
    this.wake();
  }
}
