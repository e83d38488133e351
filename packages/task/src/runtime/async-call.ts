import { type Context, type Future, UsageError } from "@pendant/futures";
import { Awaiter, isCleanupWait } from "@pendant/futures/driver";
import { isPromise, kindOf } from "../task.ts";
import type { AsyncCancel } from "./async-cancel.ts";
import { callAs, capture, hasAsyncContext, resume } from "./async-context.ts";

const NO_CONTEXT = "An async function cannot be a task here: this host has no AsyncLocalStorage, " +
  "so a cancel could not find its waits. Write a `function*`, and use fromPromise for promises.";

/**
 * The waits of one call of an async function. The async context carries this, and not the task, so
 * that a callback which outlives the call keeps nothing of the task.
 */
export class AsyncCall<Task extends Context = Context> {
  /** It is unset once the call has ended. */
  task: Task | undefined;
  /** What `runningTask()` gives. */
  context: Context | undefined;
  /** If not, the executor or the race says when each wait is polled. */
  pollsDirectly: boolean;
  newestWait: Awaiter | undefined = undefined;
  cancel: AsyncCancel | undefined = undefined;
  /** The waits that its task is to poll in its next step. */
  woken: QueuedWait[] | undefined = undefined;

  constructor(task: Task, pollsDirectly: boolean) {
    this.task = this.context = task;
    this.pollsDirectly = pollsDirectly;
  }

  /** Calls `fn`. With no async context, only a function that `isCleanup` may give a promise. */
  start(fn: (argument: never) => unknown, argument: unknown, isCleanup: boolean): unknown {
    const isRefused = !hasAsyncContext && !isCleanup;
    if (isRefused && kindOf(fn) === "AsyncFunction") throw new UsageError(NO_CONTEXT);
    const result = callAs(this, fn, argument as never);
    if (!isPromise(result)) return result;
    if (isRefused) throw new UsageError(NO_CONTEXT);
    // The `then` of a thenable may be what starts its work.
    return result instanceof Promise ? result : callAs(this, (r) => Promise.resolve(r), result);
  }

  /** Its pending waits, oldest first. */
  get waits(): Awaiter[] {
    const waits: Awaiter[] = [];
    for (let wait = this.newestWait; wait !== undefined; wait = wait.older) waits.push(wait);
    return waits.reverse();
  }

  wait(future: Future<never>, onValue: never, onError: never): Promise<unknown> {
    const wait = new QueuedWait(future, this), promise = wait.wait(onValue, onError);
    const refuse = (error: Error): void => wait.withdraw(error);
    if (this.cancel?.admits(isCleanupWait(future), refuse) !== false) wait.wake();
    return promise;
  }

  /** Polls the waits that have been woken, and says whether any has finished. */
  pollWoken(): boolean {
    const woken = this.woken!;
    this.woken = undefined;
    for (const wait of woken) resume(wait.snapshot, wait.pollIfWoken, wait);
    return woken.some((wait) => wait.isFinished);
  }

  /** Lets the waits that are pending carry on outside any task. */
  end(): void {
    while (this.newestWait !== undefined) this.newestWait.release();
    this.woken?.forEach((wait) => wait.wake());
    this.woken = undefined;
    this.cancel?.end();
    this.task = this.context = undefined;
  }
}

/** A wait that is polled in a step of its task. */
class QueuedWait extends Awaiter {
  readonly snapshot: unknown = capture();

  override wake(): void {
    const call = this.owner as AsyncCall | undefined;
    if (call === undefined || this.isFinished) return super.wake();
    if (this.isWoken) return;
    this.isWoken = true;
    (call.woken ??= []).push(this);
    call.task!.wake();
  }
}
