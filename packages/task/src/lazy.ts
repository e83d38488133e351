import {
  cleanupWait,
  type Context,
  type Future,
  FutureList,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { capture, outsideAsyncTask, resume } from "./runtime/async-context.ts";
import { reportLate } from "./runtime/failures.ts";
import type { Supervisor, TaskNode } from "./runtime/node.ts";
import { startTree } from "./runtime/root.ts";
import type { TaskOrPromise } from "./task.ts";

const RESET = "its Lazy was reset";

/** One run of the work, and those who wait for it. */
interface Run {
  readonly task: TaskNode;
  waits: number;
  /** Whether its failure has been thrown or printed. */
  isReported: boolean;
}

/**
 * Work that runs once for many callers, outside all of them, such as a login or a connection. The
 * first `get` starts it, and its value is kept. A failure goes to those who are waiting and is not
 * kept, so the next `get` tries again.
 *
 * The work goes on when its callers have left, so that short deadlines cannot starve it. Only
 * `reset`, disposal and a signal that stops `main` cancel it, so give it a `withTimeout` of its own
 * if it could hang.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { attempt, Lazy, sleep, withTimeout } from "@pendant/task";
 * let logins = 0;
 * const token = new Lazy(async () => (await sleep(20), `token ${++logins}`));
 * await attempt(withTimeout(token.get(), 5)); // This caller leaves, and the login goes on.
 * assert.equal(await token.get(), "token 1");
 * ```
 */
export class Lazy<T> implements AsyncDisposable {
  /** Which task made it. */
  readonly [OPENED]: number = openingStamp();
  readonly #work: () => TaskOrPromise<T>;
  /** The work belongs to no caller, so it has the async context of this constructor. */
  readonly #snapshot = outsideAsyncTask(capture);
  readonly #waiters = new FutureList();
  /** The runs that were given up, until their cleanup has ended. */
  readonly #ending = new Set<TaskNode>();
  #run: Run | undefined;
  #isDisposed = false;

  /** @throws {UsageError} if `work` is not a function. */
  constructor(work: () => TaskOrPromise<T>) {
    if (typeof work !== "function") {
      throw new UsageError(
        "A Lazy may run again, so it needs a function: new Lazy(() => logIn()).",
      );
    }
    this.#work = work;
  }

  /**
   * Waits for the value, and starts the work if it is neither running nor done.
   *
   * Cancel safety: only this caller leaves.
   * @throws {UsageError} once it has been disposed.
   */
  get(): Future<T> {
    let joined: Run | undefined;
    const leave = (): void => {
      if (joined !== undefined && --joined.waits === 0) report(joined);
    };
    const check = (_: void, cx: Context): Poll<T> => {
      // After a reset, those who were waiting wait for a new run.
      if (joined === undefined || this.#run !== joined && !hasFailedByItself(joined)) {
        if (this.#isDisposed) throw new UsageError("This Lazy has been disposed. Make a new one.");
        leave();
        (joined = this.#run ??= this.#start(cx)).waits++;
      }
      joined.isReported ||= joined.task.isFinished;
      return joined.task.check() as Poll<T>;
    };
    return waitUntil({ waiters: this.#waiters, reason: "a Lazy", check, left: leave });
  }

  /**
   * Forgets the value, or cancels the work, so that the next `get` runs it again. If the value is a
   * lease or one of Pendant's resources that the work opened, it is disposed.
   */
  reset(): void {
    const task = this.#run?.task;
    this.#run = undefined;
    if (task === undefined) return;
    this.#ending.add(task);
    if (task.isFinished) this.#discard(task);
    else task.cancel(RESET);
    this.#waiters.resolveAll();
  }

  /** Like `reset`, but for good, and it waits for the cleanup. */
  [Symbol.asyncDispose](): PromiseLike<void> {
    this.#isDisposed = true;
    this.reset();
    const check = (): Poll<void> => this.#ending.size > 0 ? PENDING : undefined;
    return cleanupWait(waitUntil({ waiters: this.#waiters, reason: "a Lazy to stop", check }));
  }

  #start({ task: caller, clock }: Context): Run {
    // A simulation must reach it too.
    const { executor, simulation } = (caller as TaskNode | undefined)?.env ?? {};
    const supervisor: Supervisor = {
      environment: (env) => ({ ...env, simulation }),
      closed: (task) => this.#ended(run, task),
    };
    const options = { clock, executor: simulation && executor };
    const task = resume(this.#snapshot, () => startTree(this.#work, options, supervisor), this);
    const run: Run = { task, waits: 0, isReported: false };
    return run;
  }

  #ended(run: Run, task: TaskNode): void {
    if (this.#run !== run) this.#discard(task);
    else if (!task.hasValue) this.#run = undefined;
    if (run.waits === 0) report(run);
    this.#waiters.resolveAll();
  }

  /** Disposes what a run that was given up has opened. */
  #discard(task: TaskNode): void {
    const begin = (node: TaskNode): void => {
      if (task.hasValue) node.abandonResultOf(task);
      node.endBody(undefined);
    };
    const closed = (node: TaskNode): void => {
      if (node.failures !== undefined) reportLate(node.error);
      this.#ending.delete(task);
      this.#waiters.resolveAll();
    };
    void startTree(undefined, task.env, { begin, closed, isShield: true });
  }
}

function hasFailedByItself({ task }: Run): boolean {
  return task.isFinished && !task.hasValue && task.cancellation?.cause !== RESET;
}

/** Prints the failure of a run that nobody is left to be told of. */
function report(run: Run): void {
  if (!run.task.isFinished || run.isReported || run.task.failures === undefined) return;
  run.isReported = true;
  reportLate(run.task.error);
}
