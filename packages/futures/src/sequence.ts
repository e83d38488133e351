import { ambient } from "./driver/ambient.ts";
import { pace } from "./driver/pace.ts";
import { UsageError } from "./errors.ts";
import type { Future } from "./future.ts";

/** What a receive gives once its sequence has ended and nothing is left in it. */
export const CLOSED: unique symbol = Symbol("CLOSED");

/** What `tryReceive` gives when a receive would have to wait. */
export const EMPTY: unique symbol = Symbol("EMPTY");

/**
 * Items that come one at a time: a channel's, a producer's, a reader's lines, a pin's edges.
 * `merge`, `mapSequence` and `for await` take one, and `select` and `timeout` take its `receive()`.
 */
export interface Sequence<T> extends AsyncIterable<T> {
  /**
   * Waits for the next item, or gives `CLOSED` from the end on.
   *
   * Cancel safety: a dropped receive has taken nothing.
   */
  receive(): Future<T | typeof CLOSED>;
  /** Like `receive`, but gives `EMPTY` instead of waiting. */
  tryReceive(): T | typeof EMPTY | typeof CLOSED;
  /** Ends the sequence, if it has anything to let go of. */
  close?(): void;
}

/**
 * The `[Symbol.asyncIterator]` of a sequence. Leaving the loop withdraws its receives, and closes
 * nothing.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { CLOSED, iterate, map, ready, type Sequence } from "@pendant/futures";
 *
 * function countdown(from: number): Sequence<number> {
 *   const tryReceive = () => from > 0 ? from-- : CLOSED;
 *   const source = { tryReceive, receive: () => map(ready(), tryReceive) };
 *   return { ...source, [Symbol.asyncIterator]: () => iterate<number>(source) };
 * }
 *
 * assert.deepEqual(await Array.fromAsync(countdown(3)), [3, 2, 1]);
 * ```
 */
export function iterate<T>(
  sequence: Pick<Sequence<T>, "receive" | "tryReceive">,
): Required<Pick<AsyncIterator<T, undefined>, "next" | "return">> {
  /** Oldest first, which is the order they finish in. */
  const waiting: Future<unknown>[] = [];
  let hasEnded = false;
  const onError = (error: unknown): IteratorResult<T, undefined> => {
    if (hasEnded && error instanceof UsageError) return toStep<T>(CLOSED);
    throw error;
  };
  return {
    next(): Promise<IteratorResult<T, undefined>> {
      if (hasEnded) return Promise.resolve(toStep<T>(CLOSED));
      while (waiting.length > 0 && !waiting[0].isPendable) void waiting.shift();
      const mayPoll = !pace.isBlocked && ambient.findAwaitOwner?.()?.pollsDirectly !== false;
      if (waiting.length === 0 && mayPoll) {
        try {
          const item = sequence.tryReceive();
          if (typeof item !== "symbol") {
            pace.spend(1);
            return Promise.resolve({ done: false, value: item as T });
          }
          if (item !== EMPTY) return Promise.resolve(toStep(item as T));
        } catch (error) {
          return Promise.reject(error);
        }
      }
      const future = sequence.receive();
      const step = future.then(toStep<T>, onError);
      if (future.isPendable) waiting.push(future);
      return step;
    },
    return(): Promise<IteratorResult<T, undefined>> {
      hasEnded = true;
      for (const future of waiting.splice(0)) future.drop();
      return Promise.resolve(toStep<T>(CLOSED));
    },
  };
}

function toStep<T>(item: T | typeof CLOSED): IteratorResult<T, undefined> {
  return typeof item === "symbol" && item === CLOSED
    ? { done: true, value: undefined }
    : { done: false, value: item as T };
}
