import { boxed } from "../boxed.ts";
import { checkDelay } from "../checks.ts";
import type { Context } from "../context.ts";
import { TimeoutError } from "../errors.ts";
import { Future } from "../future.ts";
import { wrap } from "../ownership.ts";
import { isPending, PENDING, type Poll, type Pollable } from "../poll.ts";
import type { Result } from "../result.ts";
import { type Clock, clockOf, type ClockOptions } from "./clock.ts";
import { Timer } from "./timer.ts";

abstract class TimeLimit<T, Outcome> extends Future<Outcome> {
  declare protected readonly ms: number;
  declare protected readonly child: Future<T>;
  declare private readonly clock: Clock | undefined;
  declare private timer: Timer | undefined;

  constructor(child: Pollable<T>, ms: number, options: ClockOptions | undefined) {
    super();
    this.ms = ms;
    this.child = boxed(child);
    try {
      checkDelay(ms, "A timeout");
      this.clock = clockOf(options, "A timeout");
    } catch (error) {
      this.child.drop();
      throw error;
    }
    this.timer = undefined;
  }

  override pend(cx: Context): Poll<Outcome> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, Outcome> {
    return this.inlineNext();
  }

  override prepareGiveBack(): void {
    this.child.prepareGiveBack();
  }

  override giveBack(): boolean {
    return this.child.giveBack();
  }

  protected abstract inTime(value: T): Outcome;
  /** Drops the child, and gives the outcome. */
  protected abstract late(cx: Context): Outcome;

  protected poll(cx: Context): Poll<Outcome> {
    const value = this.child.pend(cx);
    if (!isPending(value)) {
      this.timer?.cancel();
      return this.inTime(value);
    }
    this.timer ??= Timer.after(this.clock ?? cx.clock, this.ms);
    if (!this.timer.expired(cx, "a timeout")) return PENDING;
    return this.late(cx);
  }

  protected override abandon(): void {
    this.timer?.cancel();
    this.child.drop();
  }

  /** Drops the child, and gives the error that says what it was waiting for. */
  protected timeOut(cx: Context): TimeoutError {
    const reasons = new Set(cx.waitReasons);
    this.child.drop();
    // Those that remain belong to the task's other waits.
    for (const other of cx.waitReasons) reasons.delete(other);
    return new TimeoutError(this.ms, [...reasons]);
  }
}

class Timeout<T> extends TimeLimit<T, Result<T, TimeoutError>> {
  protected inTime(value: T): Result<T, TimeoutError> {
    return wrap({ ok: true, value }, value);
  }

  protected late(cx: Context): Result<T, TimeoutError> {
    return { ok: false, error: this.timeOut(cx) };
  }
}

class TimeoutOrThrow<T> extends TimeLimit<T, T> {
  protected inTime(value: T): T {
    return value;
  }

  protected late(cx: Context): never {
    throw this.timeOut(cx);
  }
}

class TimeoutOr<T, F> extends TimeLimit<T, T | F> {
  declare private readonly fallback: F | (() => F);

  constructor(child: Pollable<T>, ms: number, fallback: F | (() => F), options?: ClockOptions) {
    super(child, ms, options);
    this.fallback = fallback;
  }

  protected inTime(value: T): T {
    return value;
  }

  protected late(): F {
    const fallback = this.fallback;
    this.child.drop();
    return typeof fallback === "function" ? (fallback as () => F)() : fallback;
  }
}

/**
 * Gives the future `ms` milliseconds, counted from the first poll. A value that is ready wins,
 * even after the limit. The future's own failure is thrown, not wrapped.
 *
 * Cancel safety: a future that times out is dropped, and has had no effect.
 * @throws {UsageError} if `ms` is NaN, or `future` is a task.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { timeout } from "@pendant/futures";
 * import { channel } from "@pendant/sync";
 *
 * const { sender, receiver } = channel<string>(1);
 * assert.equal((await timeout(receiver.receive(), 5)).ok, false);
 *
 * sender.trySend("late, but not lost");
 * assert.deepEqual(await timeout(receiver.receive(), 5), { ok: true, value: "late, but not lost" });
 * ```
 */
export function timeout<T>(
  future: Pollable<T>,
  ms: number,
  options?: ClockOptions,
): Future<Result<T, TimeoutError>> {
  return new Timeout(future, ms, options);
}

/** Like `timeout`, but gives the bare value, or throws the `TimeoutError`. */
export function timeoutOrThrow<T>(
  future: Pollable<T>,
  ms: number,
  options?: ClockOptions,
): Future<T> {
  return new TimeoutOrThrow(future, ms, options);
}

/**
 * Like `timeout`, but gives the bare value, or `fallback` once the limit passes. A function is
 * called for the fallback, and only then.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { timeoutOr, ValueProvider } from "@pendant/futures";
 *
 * using replies = new ValueProvider<string>();
 * assert.equal(await timeoutOr(replies.get(), 5, "no reply"), "no reply");
 * ```
 */
export function timeoutOr<T, const F>(
  future: Pollable<T>,
  ms: number,
  fallback: F | (() => F),
  options?: ClockOptions,
): Future<T | F> {
  return new TimeoutOr(future, ms, fallback, options);
}
