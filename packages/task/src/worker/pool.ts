import {
  cleanupWait,
  type Future,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
} from "@pendant/futures";
import { startCall, submitCall, waitForPool } from "./futures.ts";
import { Call } from "./host/call.ts";
import { Admission } from "./host/admission.ts";
import { LazyJob, type WorkerJob } from "./job.ts";
import { toSettings, type WorkerPoolOptions } from "./settings.ts";
import type { ArgumentsOf, JobName, ResultOf } from "./signatures.ts";

/**
 * Runs the functions and tasks that module `M` exports, on other threads. Jobs begin in the order
 * in which they were started, and each worker runs one at a time and keeps its module's state.
 * @example
 * ```ts
 * // jobs.ts
 * export const add = (a: number, b: number) => a + b;
 * ```
 * ```ts
 * import assert from "node:assert/strict";
 * import { WorkerPool } from "@pendant/task/worker";
 *
 * const url = new URL("./jobs.ts", import.meta.url);
 * await using pool = new WorkerPool<typeof import("./jobs.ts")>(url);
 * assert.equal(await pool.run("add", 1, 2), 3);
 * ```
 */
export class WorkerPool<M = Record<string, (...args: unknown[]) => unknown>>
  implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  private readonly admission: Admission;

  /**
   * Makes a pool for the module at a URL. No worker starts until a job needs it. On Deno the URL
   * may be `https:`. A library that is built from `.ts` to `.js` should take the module's extension
   * from its own `import.meta.url`. Pools work inside workers too.
   * @throws {UsageError} if `module` is not a full URL, or an option is unknown or out of range.
   */
  constructor(module: URL | string, options?: WorkerPoolOptions) {
    this.admission = new Admission(toSettings(module, options));
  }

  /** The most workers that it will run. */
  get size(): number {
    return this.admission.settings.size;
  }

  /** How many jobs it has accepted that have not ended: at most `size` plus `maxQueue`. */
  get pending(): number {
    return this.admission.taken;
  }

  /**
   * Calls the export `name` in a worker and gives its result, to `yield*` or `await`. The job
   * starts when it is waited for, and waits for room if the queue is full. Its arguments are read
   * as it goes to a worker, so leave them unchanged until it ends.
   *
   * Cancel safety: a job that has not begun never does. One that has is asked to stop, and waited
   * for within the grace period. If it still gives a value, so does this.
   * @throws what the function threw, with its stack, cause and properties.
   * @throws {WorkerError} if the worker could not load, crashed or was terminated.
   * @throws {UsageError} if the pool is closed, there is no such export, or an argument or the
   * result cannot be cloned.
   */
  run<Name extends JobName<M>>(
    name: Name,
    ...args: ArgumentsOf<M[Name]>
  ): WorkerJob<ResultOf<M[Name]>>;
  run(...request: unknown[]): WorkerJob<unknown> {
    return new LazyJob(this.admission, new Call(request));
  }

  /**
   * Waits for room in the queue, then starts a job as `trySubmit` does, without waiting for its
   * result. It holds a producer to the pace of the workers.
   *
   * Cancel safety: a dropped submit has started nothing, and its turn goes to the next in line.
   * @throws {UsageError} if the pool is closed.
   * @throws {WorkerError} if the pool is terminated meanwhile.
   */
  submit<Name extends JobName<M>>(
    name: Name,
    ...args: ArgumentsOf<M[Name]>
  ): Future<{ result: Future<ResultOf<M[Name]>> }>;
  submit(...request: unknown[]): Future<{ result: Future<unknown> }> {
    return submitCall(this.admission, new Call(request));
  }

  /**
   * Starts a job now, with a copy of the arguments, or gives `undefined` if the queue is full.
   * The future gives or throws what `run` would. If nobody ever waits for it, its failure goes to
   * `onError` when it is garbage collected, or as the process ends.
   *
   * Cancel safety: dropping the future cancels the job but cannot wait for it, so a result that it
   * still gives is lost. `close` does wait for it.
   * @throws {UsageError} if the pool is closed.
   */
  trySubmit<Name extends JobName<M>>(
    name: Name,
    ...args: ArgumentsOf<M[Name]>
  ): Future<ResultOf<M[Name]>> | undefined;
  trySubmit(...request: unknown[]): Future<unknown> | undefined {
    const call = new Call(request);
    return this.admission.tryTake() ? startCall(this.admission, call) : undefined;
  }

  /**
   * Refuses new jobs from now on, lets those already started finish, and then ends the workers.
   *
   * Cancel safety: the closing goes on if the future is dropped.
   */
  close(): Future<void> {
    this.admission.close();
    return this.stopped();
  }

  /**
   * Ends the workers now. Unfinished jobs fail with `WorkerError`, and their cleanup does not run.
   *
   * Cancel safety: the ending goes on if the future is dropped.
   */
  terminate(): Future<void> {
    this.admission.terminate();
    return this.stopped();
  }

  /** The same as `close`, but the cancel of an async task does not cut its wait short. */
  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(this.close());
  }

  private stopped(): Future<void> {
    const { dispatcher } = this.admission;
    const check = (): Poll<void> => dispatcher.isStopped ? undefined : PENDING;
    return waitForPool({
      waiters: dispatcher.stopWaiters,
      reason: "a worker pool to close",
      check,
    });
  }
}
