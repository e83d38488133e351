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
 * import { advanceAll, boxed, FutureOrValue, PENDING, sleep } from "@pendant/futures";
 * const slots = [new FutureOrValue(sleep(1)), new FutureOrValue(sleep(2))];
 * await boxed({ pend: (cx) => advanceAll(cx, ...slots) || PENDING });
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

/** Advances every slot, even after one is found unready, and says whether all have values. */
export function advanceAll(cx: Context, ...slots: FutureOrValue<unknown>[]): boolean {
  return slots.reduce((allReady, slot) => slot.advance(cx) && allReady, true);
}
