import type { PENDING } from "@pendant/futures";
import { answerProbe, currentContext, SUSPENDED } from "@pendant/futures/driver";
import { makeAwaitable } from "./task-of.ts";
import type { AwaitableTask, Steps } from "./task.ts";

/** Not a `Future`: it has nothing to poll or drop, and a class of its own is a third faster. */
class YieldNow implements Steps<void> {
  declare private hasYielded: boolean;

  constructor() {
    this.hasYielded = false;
  }

  [Symbol.iterator](): Steps<void> {
    return this;
  }

  next(): IteratorResult<typeof PENDING, void> {
    this.hasYielded = !this.hasYielded;
    if (!this.hasYielded) return { value: undefined, done: true };
    currentContext().wake();
    return SUSPENDED;
  }

  return(): IteratorResult<typeof PENDING, void> {
    return { value: undefined, done: true };
  }

  throw(error: unknown): IteratorResult<typeof PENDING, void> {
    return answerProbe(this, error);
  }
}

makeAwaitable(YieldNow);

/**
 * Goes to the back of the executor's queue. In a long computation, it lets other tasks run and a
 * cancel land. A loop of Pendant's other waits needs none, even if they are always ready.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { TimeoutError, withTimeout, yieldNow } from "@pendant/task";
 *
 * async function search() {
 *   for (let candidate = 0;; candidate++) {
 *     if (candidate % 1000 === 0) await yieldNow(); // Without it, nothing could stop this loop.
 *   }
 * }
 * await assert.rejects(async () => await withTimeout(search, 5), TimeoutError);
 * ```
 */
export function yieldNow(): AwaitableTask<void> {
  return new YieldNow() as never;
}
