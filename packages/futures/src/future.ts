import { Awaiter } from "./awaiter.ts";
import type { Context } from "./context.ts";
import { ambient, answerProbe, preempt, PROBE, SUSPENDED } from "./driver/ambient.ts";
import {
  checkPendable,
  COMPLETE,
  DROPPED,
  EMPTY,
  FRESH,
  type FutureState,
  stateAfter,
} from "./future-state.ts";
import { checkRuntime } from "./least-versions.ts";
import { claimSingleCopy } from "./single-copy.ts";
import { thenOrPrint } from "./then-or-print.ts";
import { PENDING, type Poll, type Pollable } from "./poll.ts";

checkRuntime();
// A CommonJS bundle has no `import.meta`.
claimSingleCopy(import.meta.url ?? "a bundle");

/**
 * One single-use operation that can be abandoned at any moment. Consume it with `await` anywhere,
 * `yield*` in a generator task, or `pend(cx)` in a future of your own.
 *
 * It can be consumed once, by one waiter: any other wait throws `UsageError`. It is not
 * `Disposable`, so that `using guard = mutex.lock()`, with the wait forgotten, does not compile.
 *
 * To write one, subclass it and implement `poll`, and `abandon` if it holds anything.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Context, Future, PENDING, type Poll, sleep } from "@pendant/futures";
 *
 * class Measurement extends Future<number> {
 *   private readonly settling = sleep(5);
 *
 *   protected poll(cx: Context): Poll<number> {
 *     return this.settling.pend(cx) === PENDING ? PENDING : 21.5;
 *   }
 *
 *   protected override abandon(): void {
 *     this.settling.drop();
 *   }
 * }
 *
 * assert.equal(await new Measurement(), 21.5);
 * ```
 */
export abstract class Future<T> implements Pollable<T>, PromiseLike<T> {
  /** It is not `#private`, which is slow across many subclasses. */
  declare private futureState: FutureState;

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
   * Giving `PENDING` with no waker stored is reported as an error, since nothing could end the
   * wait.
   */
  protected abstract poll(cx: Context): Poll<T>;

  /**
   * Undoes the wait: leaves lists, drops children and passes on any wake. Called once, on `drop`
   * (even before the first poll) or after `poll` throws, and never after `poll` gave a value.
   */
  protected abandon(): void {}

  /** Whether the future stands for an operation that can still be polled. */
  get isPendable(): boolean {
    return this.futureState === FRESH || typeof this.futureState !== "number";
  }

  /**
   * Whether it has been neither polled nor dropped. A future that need not be waited for, as its
   * call does the work, overrides this with false.
   */
  get isUnused(): boolean {
    return this.futureState === FRESH || typeof this.futureState === "function";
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
    checkPendable(this.futureState, cx);
    try {
      const value = this.poll(cx);
      this.futureState = stateAfter(value, cx);
      return value;
    } catch (error) {
      throw this.failWith(error);
    }
  }

  /** Abandons the operation. It does nothing to a future that is complete, dropped or empty. */
  drop(): void {
    const state = this.futureState;
    if (typeof state === "object") state.futureDropped();
    else if (typeof state === "function") state();
    else if (state !== FRESH) return;
    this.futureState = DROPPED;
    this.abandon();
  }

  /**
   * Told by `all` and `join`, before the first poll, that they may call `giveBack`.
   * @throws {UsageError} from a future that takes an item and cannot give it back.
   */
  prepareGiveBack(): void {}

  /**
   * Puts the item that it has taken back at the front of where it came from, because nobody will
   * receive it. Gives false if it has taken none, or cannot.
   */
  giveBack(): boolean {
    return false;
  }

  /** Calls back when an unused future is first polled or dropped. @internal */
  onFirstUse(callback: () => void): void {
    this.futureState = callback;
  }

  /** Lets a task wait with `yield*`. */
  [Symbol.iterator](): Iterator<typeof PENDING, T, unknown> {
    return this;
  }

  /** Polls for the running task. Only `yield*` should call it. */
  next(): IteratorResult<typeof PENDING, T> {
    if (--ambient.fuel < 0) return preempt();
    // This is `pend` fused with its result: any further call costs a sixth on Bun.
    const cx = ambient.cx!;
    checkPendable(this.futureState, cx);
    try {
      const value = this.poll(cx);
      if (typeof value === "symbol" && value === PENDING) {
        this.futureState = cx;
        return SUSPENDED;
      }
      this.futureState = COMPLETE;
      return { value: value as T, done: true };
    } catch (error) {
      throw this.failWith(error);
    }
  }

  /**
   * `pend` under another name. Engines cannot specialise code that many classes share, so a hot
   * class overrides `pend` to call this, which gets it a copy of its own and halves the cost.
   */
  declare protected inlinePend: (cx: Context) => Poll<never>;
  /** The same for `next`. */
  declare protected inlineNext: () => IteratorResult<typeof PENDING, never>;

  /** Drops the future as its task unwinds. Only `yield*` should call it. */
  return(value: T): IteratorResult<typeof PENDING, T> {
    this.drop();
    return { value, done: true };
  }

  /** Drops the future and throws at the wait. Only `yield*` should call it. */
  throw(error: unknown): IteratorResult<typeof PENDING, T> {
    if (error !== PROBE) this.drop();
    return answerProbe(this, error);
  }

  /**
   * Starts the operation and consumes the future, as `await` does. `Promise.race` cannot withdraw
   * its losers, which still take their item: use `select` or `timeout` instead.
   */
  then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    const owner = ambient.findAwaitOwner?.();
    if (owner !== undefined) {
      if (typeof onError !== "function") return thenOrPrint(this, onValue);
      if (!owner.pollsDirectly) {
        return owner.wait(this as never, onValue as never, onError as never) as never;
      }
    }
    const awaiter = new Awaiter(this, owner);
    let value: Poll<T>;
    try {
      value = this.pend(awaiter);
    } catch (error) {
      return awaiter.failed(error, onError) as never;
    }
    return awaiter.polled(value, onValue, onError) as never;
  }

  /** Consumes the future, like `Promise.prototype.catch`. */
  catch<B = never>(onError?: ((error: unknown) => B | PromiseLike<B>) | null): Promise<T | B> {
    return this.then(undefined, onError);
  }

  /** Consumes the future, like `Promise.prototype.finally`. */
  finally(onSettled?: (() => void) | null): Promise<T> {
    return this.then().finally(onSettled);
  }

  /** Ends a future whose `poll` threw, and gives the error back. */
  private failWith(error: unknown): unknown {
    if (!this.isPendable) return error;
    this.futureState = COMPLETE;
    try {
      this.abandon();
      return error;
    } catch (another) {
      return new AggregateError([error, another], "A future failed, and so did dropping it");
    }
  }
}

void Object.assign(Future.prototype, {
  inlinePend: Future.prototype.pend,
  inlineNext: Future.prototype.next,
});

/** Its state keeps it from ever being polled. */
class EmptyFuture extends Future<never> {
  protected poll(): typeof PENDING {
    return PENDING;
  }
}
