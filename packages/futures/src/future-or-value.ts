import { boxed } from "./boxed.ts";
import { Opened } from "./children.ts";
import type { Context } from "./context.ts";
import { UsageError } from "./errors.ts";
import type { Future } from "./future.ts";
import { PENDING, type Poll, type Pollable } from "./poll.ts";

/**
 * Private storage for a state machine: a future until it finishes, then its value. It is not
 * itself a future, and should not leave its owner.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { boxed, FutureOrValue, PENDING, ready, sleep } from "@pendant/futures";
 *
 * // The slot keeps the reading while the second step waits.
 * const reading = new FutureOrValue(ready(21.5));
 * const pause = new FutureOrValue(sleep(5));
 * const paced = boxed({
 *   pend: (cx) => reading.advance(cx) && pause.advance(cx) ? reading.take() : PENDING,
 *   drop: () => [reading, pause].forEach((slot) => slot.reset()),
 * });
 * assert.equal(await paced, 21.5);
 * ```
 */
export class FutureOrValue<T> {
  private future: Future<T> | undefined = undefined;
  private stored: Poll<T> = PENDING;
  private readonly opened = new Opened();

  /** Makes a slot that holds `future`, or an empty one. */
  constructor(future?: Pollable<T>) {
    if (future !== undefined) this.set(future);
  }

  /** Whether it holds neither a future nor a value. */
  get isEmpty(): boolean {
    return !this.hasFuture && !this.hasValue;
  }

  /** Whether it holds an unfinished future. */
  get hasFuture(): boolean {
    return this.future !== undefined;
  }

  /** Whether it holds a value. */
  get hasValue(): boolean {
    return this.stored !== PENDING;
  }

  /**
   * The value, left in place.
   * @throws {UsageError} if there is none.
   */
  get value(): T {
    if (this.stored !== PENDING) return this.stored;
    throw new UsageError("This FutureOrValue has no value. Wait until advance() gives true.");
  }

  /** Holds `future`, after a `reset`. */
  set(future: Pollable<T>): void {
    this.reset();
    this.future = boxed(future);
  }

  /**
   * Polls the future if there is one, and says whether the value is here. A failure is thrown,
   * and leaves the slot empty.
   * @throws {UsageError} if the slot is empty.
   */
  advance(cx: Context): boolean {
    if (this.hasValue) return true;
    const future = this.future;
    if (future === undefined) {
      throw new UsageError("This FutureOrValue is empty. Call set(future) before advance().");
    }
    this.future = undefined;
    this.stored = this.opened.pend(future, cx);
    if (this.stored === PENDING) this.future = future;
    return this.hasValue;
  }

  /**
   * Takes the value out, leaving the slot empty.
   * @throws {UsageError} if there is none.
   */
  take(): T {
    const value = this.value;
    this.stored = PENDING;
    this.opened.handOver();
    return value;
  }

  /** Empties the slot: drops a future, and disposes a resource that its future opened. */
  reset(): void {
    const { future } = this;
    this.future = undefined;
    this.stored = PENDING;
    this.opened.discard();
    future?.drop();
  }
}

/**
 * Advances every slot, even after one is found unready, and says whether all have values.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { advanceAll, boxed, FutureOrValue, map, PENDING, sleep } from "@pendant/futures";
 *
 * const volts = new FutureOrValue(map(sleep(2), () => 12));
 * const amps = new FutureOrValue(map(sleep(5), () => 0.5));
 * const watts = boxed({
 *   pend: (cx) => advanceAll(cx, volts, amps) ? volts.take() * amps.take() : PENDING,
 *   drop: () => [volts, amps].forEach((slot) => slot.reset()),
 * });
 * assert.equal(await watts, 6);
 * ```
 */
export function advanceAll(cx: Context, ...slots: FutureOrValue<unknown>[]): boolean {
  return slots.reduce((allReady, slot) => slot.advance(cx) && allReady, true);
}
