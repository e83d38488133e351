import { type Future, PENDING, UsageError } from "@pendant/futures";
import { block, type Blocked, type BlockingOptions } from "./block.ts";
import { Region } from "./region.ts";
import { Signal } from "./signal.ts";
import { type SharedOperation, ThreadWait } from "./wait.ts";

const COUNT = 1;
const SIGNAL = 2;
const BYTES = 12;

/**
 * An event that any thread can fire, like an interrupt. Each wait gives the count of
 * notifications; pass that to the next wait as `since`, and none in between goes unnoticed.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ThreadNotification } from "@pendant/sync/thread";
 *
 * const interrupt = new ThreadNotification();
 * const seen = interrupt.count;
 *
 * // A worker that is given `interrupt.buffer` does this:
 * new ThreadNotification(interrupt.buffer).notify();
 *
 * assert.equal(await interrupt.wait(seen), seen + 1);
 * ```
 */
export class ThreadNotification {
  private readonly region: Region;
  private readonly change: SharedOperation<number, number>;

  /**
   * Makes a notification, or joins the one whose `buffer` is given.
   * @throws {UsageError} if that is not a notification's.
   */
  constructor(...shared: [] | [buffer: SharedArrayBuffer]) {
    this.region = new Region("ThreadNotification", BYTES, shared);
    this.change = {
      signal: new Signal(this.region, SIGNAL, "all"),
      reason: "a thread notification",
      attempt: (since) => this.count === since ? PENDING : this.count,
    };
  }

  /** What to pass to another thread. */
  get buffer(): SharedArrayBuffer {
    return this.region.share();
  }

  /** How many times it has been notified, modulo 2³². */
  get count(): number {
    return Atomics.load(this.region.words, COUNT) >>> 0;
  }

  /** Finishes every present wait, on every thread. It never waits. */
  notify(): void {
    Atomics.add(this.region.words, COUNT, 1);
    this.change.signal.notify();
  }

  /**
   * Waits until the count differs from `since`, which by default is the count at this call.
   *
   * Cancel safety: dropping it affects no other waiter.
   * @throws {UsageError} if `since` is not a count.
   */
  wait(since: number = this.count): Future<number> {
    return new ThreadWait(this.change, checkSince(since));
  }

  /**
   * Like `wait`, but holds the thread.
   * @throws {UsageError} inside a task, or if nothing could end the wait.
   */
  blockingWait<O extends BlockingOptions | undefined = undefined>(
    since: number = this.count,
    options?: O,
  ): Blocked<number, O> {
    return block(this.change, checkSince(since), options, "blockingWait", "wait()") as never;
  }
}

function checkSince(since: number): number {
  if (since === since >>> 0) return since;
  throw new UsageError("`since` must be a count that an earlier wait, or `count`, gave.");
}
