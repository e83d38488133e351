import { type PENDING, UsageError } from "@pendant/futures";
import { ambient, finished, PROBE, SUSPENDED } from "@pendant/futures/driver";
import type { Steps, Task, Work } from "../task.ts";
import { combine } from "./failures.ts";
import { currentFiber, type Fiber } from "./fiber.ts";
import { Group } from "./group.ts";

/** Deeper bodies start from the queue, so that nested scopes cannot overflow the native stack. */
const MAX_INLINE_DEPTH = 32;
let inlineDepth = 0;

/** A group that a task enters with `yield*`. On a cancel it is asked to stop, and waited for. */
export abstract class Nested<T> extends Group implements Task<T> {
  /** Starts the body or the children. `env` is the parent's by then, and may be replaced. */
  protected abstract begin(): void;

  /** Lets go of inputs that will never start. */
  protected abstract dropInputs(): void;

  /** Whether to enter the group although a cancel is waiting to land. */
  protected defiesCancel(_parent: Fiber): boolean {
    return false;
  }

  /** Called whenever the parent polls and the group has not closed. */
  protected waiting(_parent: Fiber): void {}

  /** What to throw when the group has closed without a value. */
  protected failure(): unknown {
    return combine(this.errors!);
  }

  [Symbol.iterator](): Steps<T> {
    if (this.parent === undefined) return this;
    throw new UsageError("This task has already run. Call the function that made it again.");
  }

  // Entering spends no fuel: a pre-emption here could let a cancel in just ahead of a shield.
  next(): IteratorResult<typeof PENDING, T> {
    let parent = this.parent;
    if (parent === undefined) {
      parent = currentFiber();
      if (parent.isCancelPending && !this.defiesCancel(parent)) {
        parent.wake();
        return SUSPENDED;
      }
      this.enter(parent);
    }
    if (!this.isClosed) this.waiting(parent);
    if (!this.isClosed) return SUSPENDED;
    if (parent.isCancelPending) {
      if (!this.hasValue) {
        parent.wake();
        return SUSPENDED;
      }
      ambient.fuel = 0;
    }
    parent.nested = undefined;
    if (this.hasValue) return finished(this.value as T);
    throw this.failure();
  }

  return(value: T): IteratorResult<typeof PENDING, T> {
    if (this.parent === undefined) this.dropInputs();
    return finished(value);
  }

  throw(error: unknown): IteratorResult<typeof PENDING, T> {
    if (error === PROBE) return { done: false, value: this as never };
    throw error;
  }

  then(): never {
    throw new UsageError("A task cannot be awaited. Use `yield*` in a task, or `await run(task)`.");
  }

  protected closed(): void {
    // A running parent is inside `next`, and is about to look.
    if (!this.parent!.isRunning) this.parent!.wake();
  }

  /** Starts the body within the parent's step, and on its fuel, where that is possible. */
  protected runBody(work: Work<unknown>, name?: string): void {
    const body = this.makeBody(work, name);
    if (inlineDepth === MAX_INLINE_DEPTH || this.env.queue !== this.parent!.env.queue) {
      return body.wake();
    }
    inlineDepth++;
    try {
      ambient.fuel = body.run(ambient.fuel);
    } finally {
      inlineDepth--;
    }
  }

  private enter(parent: Fiber): void {
    this.parent = parent;
    this.env = parent.env;
    parent.nested = this;
    try {
      this.begin();
    } catch (error) {
      this.fail(error);
    }
  }
}
