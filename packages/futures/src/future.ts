import { toPromise } from "./awaiter.ts";
import type { Context } from "./context.ts";
import { ambient, finished, preempt, PROBE, SUSPENDED } from "./driver/ambient.ts";
import { claimSingleCopy } from "./driver/single-copy.ts";
import { UsageError } from "./errors.ts";
import { PENDING, type Poll, type Pollable } from "./poll.ts";

claimSingleCopy(import.meta.url);

const FRESH = 0;
const COMPLETE = 1;
const DROPPED = 2;
const EMPTY = 3;

const MISUSE = {
  [COMPLETE]: "This future has already given its result. A future is single-use: keep the " +
    "result, or call the operation again for a new future.",
  [DROPPED]: "This future was dropped, by drop() or by losing a select or timeout. Call the " +
    "operation again for a new future.",
  [EMPTY]: "This future is empty. Replace it with a real operation before polling it; " +
    "isPendable tells them apart.",
};

/**
 * One single-use operation that can be abandoned at any moment. Consume it with `pend(cx)` in a
 * state machine, `yield*` in a task, or `await` anywhere.
 *
 * To write one, subclass it and implement `poll`, and `abandon` if it holds anything.
 */
export abstract class Future<T> implements Pollable<T>, PromiseLike<T> {
  /** While pending, the task that polled it. Not `#private`, which is slow across many subclasses. */
  declare private futureState: typeof FRESH | keyof typeof MISUSE | Context;

  /** Makes a future that has not been polled. */
  constructor() {
    this.futureState = FRESH;
    if (ambient.onFuture !== undefined) ambient.onFuture(this);
  }

  /** A placeholder that stands for no operation: it is neither pendable nor complete. */
  static empty<T = never>(): Future<T> {
    const future: Future<T> = new EmptyFuture();
    future.futureState = EMPTY;
    return future;
  }

  /**
   * Advances the operation: gives its value, throws its failure, or stores a waker from `cx` and
   * gives `PENDING`. It may be called when nothing has changed, but never after it has finished.
   */
  protected abstract poll(cx: Context): Poll<T>;

  /**
   * Undoes the wait: leaves lists, drops children and passes on any wake. Called once, on `drop`
   * (even before the first poll) or after `poll` throws, and never after `poll` gave a value.
   */
  protected abandon(): void {}

  /** Whether the future stands for an operation that can still be polled. */
  get isPendable(): boolean {
    return this.futureState === FRESH || typeof this.futureState === "object";
  }

  /**
   * Whether it has been neither polled nor dropped, and so has done nothing. A future that acts at
   * the call overrides this with false.
   */
  get isUnused(): boolean {
    return this.futureState === FRESH;
  }

  /** Whether the future has given its result or thrown its failure. */
  get isComplete(): boolean {
    return this.futureState === COMPLETE;
  }

  /**
   * Polls once: gives the value, throws the failure, or gives `PENDING` and wakes `cx` later.
   * @throws {UsageError} if the future is complete, dropped or empty, or another task waits on it.
   */
  pend(cx: Context): Poll<T> {
    const state = this.futureState;
    if (state !== FRESH && state !== cx) checkTakeover(state, cx);
    let value: Poll<T>;
    try {
      value = this.poll(cx);
    } catch (error) {
      this.end(COMPLETE);
      throw error;
    }
    this.futureState = value === PENDING ? cx : COMPLETE;
    return value;
  }

  /** Abandons the operation. It does nothing to a future that is complete, dropped or empty. */
  drop(): void {
    const state = this.futureState;
    if (typeof state === "object") state.futureDropped();
    this.end(DROPPED);
  }

  /** Lets a task wait with `yield*`. */
  [Symbol.iterator](): Iterator<typeof PENDING, T, unknown> {
    return this;
  }

  /** Polls for the running task. Only `yield*` should call it. */
  next(): IteratorResult<typeof PENDING, T> {
    if (--ambient.fuel < 0) return preempt();
    const value = this.pend(ambient.cx!);
    return value === PENDING ? SUSPENDED : finished(value);
  }

  /** Drops the future as its task unwinds. Only `yield*` should call it. */
  return(value: T): IteratorResult<typeof PENDING, T> {
    this.drop();
    return finished(value);
  }

  /** Drops the future and throws at the wait. Only `yield*` should call it. */
  throw(error: unknown): IteratorResult<typeof PENDING, T> {
    if (error === PROBE) return { value: this as never, done: false };
    this.drop();
    throw error;
  }

  /**
   * Starts the operation and consumes the future, as `await` does. `Promise.race` cannot withdraw
   * its losers, which still take their item: use `select` or `timeout` instead.
   */
  then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return toPromise(this).then(onValue, onError);
  }

  /** Consumes the future, like `Promise.prototype.catch`. */
  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<T | B> {
    return toPromise(this).catch(onError);
  }

  /** Consumes the future, like `Promise.prototype.finally`. */
  finally(onSettled?: (() => void) | null): Promise<T> {
    return toPromise(this).finally(onSettled);
  }

  private end(state: typeof COMPLETE | typeof DROPPED): void {
    if (!this.isPendable) return;
    this.futureState = state;
    this.abandon();
  }
}

class EmptyFuture extends Future<never> {
  protected poll(): never {
    throw new UsageError(MISUSE[EMPTY]);
  }
}

function checkTakeover(state: keyof typeof MISUSE | Context, cx: Context): void {
  if (typeof state === "number") throw new UsageError(MISUSE[state]);
  if (state.isFinished) return;
  throw new UsageError(
    `"${state.name}" is already waiting on this future, so "${cx.name}" cannot. ` +
      "Call the operation once for each waiter.",
  );
}
