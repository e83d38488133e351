import { type PENDING, UsageError } from "@pendant/futures";
import { ambient, answerProbe, SUSPENDED } from "@pendant/futures/driver";
import type { Call, Steps, Work } from "../task.ts";
import { combine } from "./failures.ts";
import { currentFiber, type Fiber } from "./fiber.ts";
import { Group } from "./group.ts";
import { addCallers } from "./stack.ts";
import { Supervisor } from "./supervisor.ts";

/** Deeper bodies start from the queue, so that nested scopes cannot overflow the native stack. */
const MAX_INLINE_DEPTH = 32;
let inlineDepth = 0;

/** A task that is a group of its own. On a cancel it is asked to stop, and waited for. */
export abstract class Nested<T> extends Supervisor {
  declare private isUsed: boolean;

  constructor() {
    super();
    this.isUsed = false;
  }

  /** Starts the body or the children. `group.env` is the parent's, and may be replaced. */
  abstract begin(group: NestedGroup): void;

  /** Lets go of inputs that will never start. */
  dropInputs(): void {}

  /** Whether to enter the group although a cancel is waiting to land. */
  ignoresPendingCancel(): boolean {
    return false;
  }

  /** Called whenever the parent polls and the group has not closed. */
  waiting(_group: Group, _parent: Fiber): void {}

  /** Whether a failure's stack gains the frames of the task that waits for the group. */
  get addsCallers(): boolean {
    return true;
  }

  /** What to throw when the group has closed without a value. */
  failure(group: Group): unknown {
    return combine(group.errors!);
  }

  [Symbol.iterator](): Steps<T> {
    if (this.isUsed) {
      throw new UsageError("This task has already run. Call the function that made it again.");
    }
    this.isUsed = true;
    return new NestedGroup(this) as Steps as Steps<T>;
  }
}

/** The group of a `Nested` task, and the iterator through which its parent waits for it. */
export class NestedGroup extends Group implements Steps {
  declare readonly supervisor: Nested<unknown>;

  [Symbol.iterator](): Steps {
    return this;
  }

  // Entering spends no fuel: a pre-emption here could let a cancel in just ahead of a shield.
  next(): IteratorResult<typeof PENDING> {
    let parent = this.parent;
    if (parent === undefined) {
      parent = currentFiber();
      if (parent.isCancelPending && !this.supervisor.ignoresPendingCancel()) {
        return suspendForCancel(parent);
      }
      if (!parent.mayEnterScope) return SUSPENDED;
      this.enter(parent);
    }
    if (!this.isClosed) {
      this.supervisor.waiting(this, parent);
      if (!this.isClosed) return SUSPENDED;
    }
    if (parent.isCancelPending) {
      if (!this.hasValue) return suspendForCancel(parent);
      ambient.fuel = 0;
    }
    parent.nested = undefined;
    if (this.hasValue) return { value: this.value, done: true };
    const error = this.supervisor.failure(this);
    throw this.supervisor.addsCallers ? addCallers(error) : error;
  }

  return(value: unknown): IteratorResult<typeof PENDING> {
    if (this.parent === undefined) this.supervisor.dropInputs();
    return { value, done: true };
  }

  throw(error: unknown): IteratorResult<typeof PENDING> {
    return answerProbe(this, error);
  }

  /** Starts the body within the parent's step, and on its fuel, where that is possible. */
  runBody(work: Work<unknown> | Call, name?: string): void {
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
      this.supervisor.begin(this);
    } catch (error) {
      this.fail(error);
    }
  }
}

function suspendForCancel(fiber: Fiber): typeof SUSPENDED {
  fiber.wake();
  return SUSPENDED;
}
