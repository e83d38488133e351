import { checkDelay } from "../checks.ts";
import type { Context } from "../context.ts";
import { Future } from "../future.ts";
import { PENDING, type Poll } from "../poll.ts";
import { type Clock, clockOf, type ClockOptions } from "./clock.ts";
import { Timer } from "./timer.ts";

abstract class TimerFuture<T> extends Future<T> {
  declare protected readonly time: number;
  declare protected readonly clock: Clock | undefined;
  declare protected timer: Timer | undefined;

  constructor(time: number, clock: Clock | undefined) {
    super();
    this.time = time;
    this.clock = clock;
    this.timer = undefined;
  }

  protected override abandon(): void {
    this.timer?.cancel();
  }
}

class Sleep extends TimerFuture<void> {
  protected poll(cx: Context): Poll<void> {
    this.timer ??= Timer.after(this.clock ?? cx.clock, this.time);
    return this.timer.expired(cx, "sleep") ? undefined : PENDING;
  }
}

class SleepUntil extends TimerFuture<number> {
  protected poll(cx: Context): Poll<number> {
    this.timer ??= Timer.at(this.clock ?? cx.clock, this.time);
    return this.timer.expired(cx, "sleepUntil") ? this.time : PENDING;
  }
}

/**
 * Waits `ms` milliseconds, counted from its first poll. Zero or less does not wait at all.
 * Cancel safety: dropping it frees its timer.
 * @throws {UsageError} if `ms` is NaN.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { now, sleep } from "@pendant/futures";
 *
 * const poweredAt = now();
 * await sleep(10); // The sensor needs this long to start.
 * assert(now() >= poweredAt + 10);
 * ```
 */
export function sleep(ms: number, options?: ClockOptions): Future<void> {
  return new Sleep(checkDelay(ms), clockOf(options, "sleep"));
}

/**
 * Waits until the clock reads `deadline`, and gives that deadline. It is a reading of the
 * monotonic clock, as `now()` gives, not of `Date.now()`.
 * Cancel safety: dropping it frees its timer.
 * @throws {UsageError} if `deadline` is NaN.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { now, sleep, sleepUntil } from "@pendant/futures";
 *
 * const nextSlot = now() + 10;
 * await sleep(3); // Time spent here does not move the slot.
 * await sleepUntil(nextSlot);
 * assert(now() >= nextSlot);
 * ```
 */
export function sleepUntil(deadline: number, options?: ClockOptions): Future<number> {
  return new SleepUntil(checkDelay(deadline, "A deadline"), clockOf(options, "sleepUntil"));
}
