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

/** Goes to the back of the executor's queue. In long computations, it lets a cancel land. */
export function yieldNow(): AwaitableTask<void> {
  return new YieldNow() as never;
}
