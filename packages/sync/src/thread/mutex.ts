import {
  type Future,
  PENDING,
  type Poll,
  type Result,
  systemClock,
  UsageError,
} from "@pendant/futures";
import {
  checkCallback,
  isAsyncFunction,
  isTask,
  isThenable,
  releaseAfter,
} from "../locks/callback.ts";
import { type Guard, guard } from "../locks/guard.ts";
import type { Steps } from "../locks/locked.ts";
import { block, type Blocked, type BlockingOptions } from "./block.ts";
import { Region } from "./region.ts";
import { Signal } from "./signal.ts";
import { type SharedOperation, ThreadWait, tryNow } from "./wait.ts";

/** Counts locks and unlocks, so it is odd while the lock is held. */
const VERSION = 1;
const OWNER = 2;
const SIGNAL = 3;
const BYTES = 16;

/** At most this often, and for at most this long, a thread lets one that it woke go first. */
const YIELD_MS = 1;

/** Tells this thread from the others, with no help from the host. */
const THIS_THREAD = crypto.getRandomValues(new Int32Array(1))[0] | 1;

/** The lock as one thread sees it. */
class Lock implements SharedOperation<Guard> {
  readonly reason = "a thread mutex";
  readonly signal: Signal;
  private readonly words: Int32Array;
  /** The version at which this thread left the lock free for another. */
  private yieldedVersion: number | undefined = undefined;
  private yieldedAt = -Infinity;

  constructor(region: Region) {
    this.words = region.words;
    this.signal = new Signal(region, SIGNAL, "oldest");
  }

  get isHeldHere(): boolean {
    return this.words[OWNER] === THIS_THREAD;
  }

  attempt(): Poll<Guard> {
    if (this.yieldedVersion !== undefined) this.yieldToWoken();
    const words = this.words;
    for (let version = Atomics.load(words, VERSION); (version & 1) === 0;) {
      const found = Atomics.compareExchange(words, VERSION, version, version + 1);
      if (found === version) {
        words[OWNER] = THIS_THREAD;
        return guard(this, 1);
      }
      version = found;
    }
    return PENDING;
  }

  release(): void {
    this.words[OWNER] = 0;
    const version = (Atomics.add(this.words, VERSION, 1) + 1) | 0;
    if (!this.signal.notify()) return;
    const now = systemClock.now();
    if (now - this.yieldedAt < YIELD_MS) return;
    this.yieldedVersion = version;
    this.yieldedAt = now;
  }

  /** Waking takes far longer than relocking, so without this a busy thread would starve the rest. */
  private yieldToWoken(): void {
    const until = this.yieldedAt + YIELD_MS;
    while (Atomics.load(this.words, VERSION) === this.yieldedVersion && systemClock.now() < until);
    this.yieldedVersion = undefined;
  }
}

/** Refuses, at compile time, a callback whose work would go on after it returned. */
type Synchronous<R> = [R] extends [never] ? unknown
  : 0 extends 1 & R ? unknown
  : [R] extends [readonly unknown[]] ? unknown
  : [R] extends [PromiseLike<unknown> | Steps<unknown>] ? "the callback must be synchronous"
  : unknown;

/**
 * A lock shared by threads. Within a thread it is first come, first served. Between threads there
 * is no fixed order, but one that keeps relocking does not starve the others. It is not reentrant,
 * and a thread that is terminated never releases it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ThreadMutex } from "@pendant/sync/thread";
 *
 * const mutex = new ThreadMutex();
 * const totals = new Float64Array(new SharedArrayBuffer(8));
 *
 * // A worker that is given `mutex.buffer` and `totals` does this:
 * new ThreadMutex(mutex.buffer).blockingWithLock(() => totals[0] += 1.5);
 *
 * using _held = await mutex.lock();
 * assert.equal(totals[0], 1.5);
 * ```
 */
export class ThreadMutex {
  private readonly region: Region;
  private readonly state: Lock;

  /**
   * Makes a free lock, or joins the one whose `buffer` is given.
   * @throws {UsageError} if that is not a mutex's.
   */
  constructor(...shared: [] | [buffer: SharedArrayBuffer]) {
    this.region = new Region("ThreadMutex", BYTES, shared);
    this.state = new Lock(this.region);
  }

  /** What to pass to another thread. */
  get buffer(): SharedArrayBuffer {
    return this.region.share();
  }

  /**
   * Waits for the lock without holding the thread.
   *
   * Cancel safety: a dropped wait holds nothing, and passes its turn on.
   */
  lock(): Future<Guard> {
    return new ThreadWait(this.state, undefined);
  }

  /** Takes the lock if it is free and no future of this thread is waiting. */
  tryLock(): Guard | undefined {
    const guard = tryNow(this.state, undefined);
    return guard === PENDING ? undefined : guard;
  }

  /**
   * Holds the thread until it has the lock, calls `callback`, and releases the lock.
   * @throws {UsageError} inside a task, if this thread holds the lock already, or if `callback` is
   * async or gives a promise or a task.
   */
  blockingWithLock<R, O extends BlockingOptions | undefined = undefined>(
    callback: (() => R) & Synchronous<R>,
    options?: O,
  ): Blocked<R, O> {
    if (isAsyncFunction(checkCallback(callback))) throw notSynchronous();
    if (this.state.isHeldHere) {
      throw new UsageError(
        "This thread holds the mutex already, and could not release it while blocked. Release " +
          "it first, or wait with lock().",
      );
    }
    const taken = block(this.state, undefined, options, "blockingWithLock", "lock()");
    if (options?.timeout === undefined) return callAndRelease(callback, taken as Guard) as never;
    const result = taken as Result<Guard>;
    return (result.ok
      ? { ok: true, value: callAndRelease(callback, result.value) }
      : result) as never;
  }
}

function callAndRelease(callback: () => unknown, guard: Guard): unknown {
  let result: unknown;
  try {
    result = callback();
  } finally {
    if (isThenable(result) && !isTask(result)) void releaseAfter(result, guard);
    else guard.unlock();
  }
  if (isThenable(result) || isTask(result)) throw notSynchronous();
  return result;
}

function notSynchronous(): UsageError {
  return new UsageError(
    "The callback of blockingWithLock must be synchronous. To hold the lock across a wait, use " +
      "`using guard = await mutex.lock()`.",
  );
}
