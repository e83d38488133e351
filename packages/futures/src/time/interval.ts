import type { Context } from "../context.ts";
import { UsageError } from "../errors.ts";
import { Future } from "../future.ts";
import { PENDING, type Poll } from "../poll.ts";
import { type Clock, clockOf, type ClockOptions } from "./clock.ts";
import { Timer } from "./timer.ts";

/** One tick of an interval. */
export interface Tick {
  /** When it was due, on the interval's clock. */
  readonly time: number;
  /** How many earlier ticks passed unseen. They are skipped, not delivered in a burst. */
  readonly missed: number;
}

/** A series of ticks that does not drift. It holds a timer only while a tick is waited for. */
export interface Interval {
  /**
   * Waits for the next tick. The first comes one period after the first poll.
   * Cancel safety: a dropped wait consumes no tick.
   */
  tick(): Future<Tick>;
}

interface Schedule {
  readonly period: number;
  clock: Clock | undefined;
  start: number | undefined;
  delivered: number;
}

class NextTick extends Future<Tick> {
  private readonly schedule: Schedule;
  private timer: Timer | undefined = undefined;
  private awaited = 0;

  constructor(schedule: Schedule) {
    super();
    this.schedule = schedule;
  }

  protected poll(cx: Context): Poll<Tick> {
    const schedule = this.schedule;
    const clock = schedule.clock ??= cx.clock;
    const start = schedule.start ??= clock.now();
    if (this.awaited <= schedule.delivered) {
      // The first poll, or another waiter took the tick that this one was waiting for.
      this.timer?.cancel();
      this.awaited = schedule.delivered + 1;
      this.timer = Timer.at(clock, start + this.awaited * schedule.period);
    }
    if (!this.timer!.expired(cx, "an interval tick")) return PENDING;
    const due = Math.max(this.awaited, Math.floor((clock.now() - start) / schedule.period));
    schedule.delivered = due;
    return { time: start + due * schedule.period, missed: due - this.awaited };
  }

  override giveBack(): boolean {
    if (!this.isComplete) return false;
    this.schedule.delivered = Math.min(this.schedule.delivered, this.awaited - 1);
    return true;
  }

  protected override abandon(): void {
    this.timer?.cancel();
  }
}

/**
 * Ticks every `period` milliseconds, however long the work between ticks takes.
 * @throws {UsageError} unless `period` is above zero.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { interval, sleep } from "@pendant/futures";
 * import { simulate } from "@pendant/task/testing";
 *
 * await simulate(async () => {
 *   const ticks = interval(100);
 *   assert.deepEqual(await ticks.tick(), { time: 100, missed: 0 });
 *   await sleep(250); // Slow work skips a tick, and causes no drift.
 *   assert.deepEqual(await ticks.tick(), { time: 300, missed: 1 });
 * });
 * ```
 */
export function interval(period: number, options?: ClockOptions): Interval {
  if (typeof period !== "number" || !(period > 0)) {
    throw new UsageError(`An interval needs a period above 0 ms, not ${period}.`);
  }
  const clock = clockOf(options, "interval");
  const schedule: Schedule = { period, clock, start: undefined, delivered: 0 };
  return { tick: () => new NextTick(schedule) };
}
