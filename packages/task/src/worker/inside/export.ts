import type { Context } from "@pendant/futures";
import { callAs, isPromise } from "../../runtime/async-context.ts";
import { AsyncTask } from "../../runtime/async-task.ts";
import { currentFiber, type Fiber } from "../../runtime/fiber.ts";
import { kindOf } from "../../runtime/start-work.ts";
import type { Task } from "../../task.ts";

/** How many calls with no promise show that a function is synchronous, or makes generators. */
const ENOUGH_CALLS = 256;

/** The call of an export, which owns its waits if it turns out to give a promise. */
class ExportCall extends AsyncTask {
  declare context: Context;
  declare readonly fiber: Fiber;

  /** Until then `runningTask()` gives nothing, so that a synchronous job may block its thread. */
  hideUntilReturn(): void {
    this.context = undefined as never;
    this.pollsDirectly = false;
  }

  reveal(): void {
    if (this.context !== undefined) return;
    this.context = this.fiber;
    this.pollsDirectly = true;
  }

  override stopRequested(): void {
    this.reveal();
    super.stopRequested();
  }

  // To give up on it would start the next job beside it. The caller and `killAfter` set the limits.
  override graceEnded(): void {}
}

/** A function that the job module exports. */
export class Export {
  readonly fn: (...args: unknown[]) => unknown;
  /** Once it has given a promise, this stays at `Infinity`. */
  private callsToWatch = ENOUGH_CALLS;

  constructor(fn: (...args: unknown[]) => unknown) {
    this.fn = fn;
  }

  /** If not, it is called directly: a task costs more than the whole of a small job. */
  get mayGivePromise(): boolean {
    return this.callsToWatch > 0;
  }

  gavePromise(): void {
    this.callsToWatch = Infinity;
  }

  /** Calls it, and waits for the task or the promise that it gives, if any. */
  *callInTask(args: unknown[]): Task<unknown> {
    const { fn } = this;
    const fiber = currentFiber();
    const call = new ExportCall(fiber, fiber);
    let result: unknown;
    if (kindOf(fn) !== "AsyncFunction") call.hideUntilReturn();
    try {
      result = callAs(call, () => fn(...args));
    } finally {
      call.reveal();
      if (!isPromise(result)) call.detach();
    }
    if (isPromise(result)) {
      this.gavePromise();
      call.promise = result;
      return yield* call.group as Task<unknown>;
    }
    this.callsToWatch--;
    return isTask(result) ? yield* result : result;
  }
}

/** Arrays and the like are iterable too, but can neither be thrown into nor awaited. */
export function isTask(value: unknown): value is Task<unknown> {
  return typeof value === "object" && value !== null && Symbol.iterator in value &&
    ("throw" in value || "then" in value);
}
