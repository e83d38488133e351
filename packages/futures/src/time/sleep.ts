import { checkDelay } from "../checks.ts";
import type { Context } from "../context.ts";
import { Future } from "../future.ts";
import { PENDING, type Poll } from "../poll.ts";
import { type Clock, clockOf, type ClockOptions } from "./clock.ts";
import { Timer } from "./timer.ts";

/** Waits for `time` milliseconds, or until the clock reads `time`, which it then gives. */
class Sleep<T> extends Future<T> {
  declare private readonly kind: "sleep" | "sleepUntil";
  declare private readonly time: number;
  declare private readonly clock: Clock | undefined;
  declare private timer: Timer | undefined;

  constructor(kind: Sleep<T>["kind"], time: number, clock: Clock | undefined) {
    super();
    this.kind = kind;
    this.time = time;
    this.clock = clock;
    this.timer = undefined;
  }

  protected poll(cx: Context): Poll<T> {
    const { kind, time, clock = cx.clock } = this;
    this.timer ??= kind === "sleep" ? Timer.after(clock, time) : Timer.at(clock, time);
    if (!this.timer.expired(cx, kind)) return PENDING;
    return (kind === "sleep" ? undefined : time) as T;
  }

  protected override abandon(): void {
    this.timer?.cancel();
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
  return new Sleep("sleep", checkDelay(ms), clockOf(options, "sleep"));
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
  return new Sleep(
    "sleepUntil",
    checkDelay(deadline, "A deadline"),
    clockOf(options, "sleepUntil"),
  );
}
