import { ready, UsageError } from "@pendant/futures";
import { CancelledError } from "../../errors.ts";
import { storageUse } from "../../runtime/async-context.ts";
import { runningNode, TaskNode } from "../../runtime/node.ts";
import { isPromise, isTask, kindOf } from "../../task.ts";
import type { JobSlots } from "../transport/job-slots.ts";

/** The task of one call of an export, which may give a value, a promise or a task. */
function exportCall(fn: (...args: unknown[]) => unknown, args: unknown[]): TaskNode {
  return new TaskNode(undefined, {
    // To give up on a job would start the next beside it. The caller and `killAfter` set the limits.
    hasNoGrace: true,
    begin(node): void {
      const result = node.callFunction(() => {
        // A plain function is in no task until it has returned, so that it may block its thread.
        const call = node.asyncCall!;
        if (kindOf(fn) !== "AsyncFunction") call.context = undefined;
        const result = fn(...args);
        call.context = node;
        return result;
      });
      if (isPromise(result)) node.endWith(result);
      else if (isTask(result)) node.run(result);
      else node.endBody(result);
    },
  });
}

/** The job that this worker is running, and the ways in which a cancel reaches it. */
export class CurrentJob {
  static running: CurrentJob | undefined = undefined;
  name = "";
  private readonly slots: JobSlots;
  private readonly slot: number;
  private task: TaskNode | undefined = undefined;
  private controller: AbortController | undefined = undefined;

  constructor(slots: JobSlots, slot: number) {
    this.slots = slots;
    this.slot = slot;
  }

  get isCancelled(): boolean {
    return this.slots.isCancelled(this.slot);
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    this.deliverCancel();
    return this.controller.signal;
  }

  /** Calls an export as a task, and gives its outcome. */
  run(fn: unknown, args: unknown[]): PromiseLike<unknown> {
    // On Node 22, switching the async context on for each job would cost more than the job.
    storageUse.isNeeded = true;
    this.task = exportCall(fn as never, args);
    this.task.label = this.name;
    const outcome = this.task.then();
    this.deliverCancel();
    return outcome;
  }

  deliverCancel(): void {
    if (!this.isCancelled) return;
    this.task?.cancel();
    this.controller?.abort(new CancelledError(this.name));
  }

  /** Whether `error` is only the job's answer to its cancel. Node's own calls wrap the reason. */
  isStoppedBy(error: unknown): boolean {
    if (!this.isCancelled || !(error instanceof Error)) return false;
    return error instanceof CancelledError || error.name === "AbortError";
  }
}

/**
 * A signal that aborts when the running job is cancelled. Unlike `currentSignal()`, it is the same
 * in every task of the job, and no `shield` holds it back.
 * @throws {UsageError} outside a job.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { setTimeout } from "node:timers/promises";
 * import { isMainThread } from "node:worker_threads";
 * import { TimeoutError, withTimeout } from "@pendant/task";
 * import { jobSignal, WorkerPool } from "@pendant/task/worker";
 *
 * export const wait = (ms: number) => setTimeout(ms, "done", { signal: jobSignal() });
 *
 * if (isMainThread) { // This file is its own job module.
 *   await using pool = new WorkerPool(import.meta.url);
 *   assert.equal(await pool.run("wait", 1), "done");
 *   await assert.rejects(async () => await withTimeout(pool.run("wait", 60_000), 50), TimeoutError);
 * }
 * ```
 */
export function jobSignal(): AbortSignal {
  if (CurrentJob.running !== undefined) return CurrentJob.running.signal;
  throw new UsageError("jobSignal() works only in a function that a WorkerPool is running.");
}

/**
 * Lets a long synchronous job be cancelled: call it in the loop. It reads one word of shared
 * memory, and outside a job it does nothing.
 * @throws {CancelledError} if the running job has been cancelled.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { isMainThread } from "node:worker_threads";
 * import { TimeoutError, withTimeout } from "@pendant/task";
 * import { throwIfCancelled, WorkerPool } from "@pendant/task/worker";
 *
 * export function count(limit: number): number {
 *   for (let i = 0; i < limit; i++) throwIfCancelled();
 *   return limit;
 * }
 *
 * if (isMainThread) { // This file is its own job module.
 *   await using pool = new WorkerPool(import.meta.url);
 *   assert.equal(await pool.run("count", 10), 10);
 *   await assert.rejects(async () => await withTimeout(pool.run("count", 1e15), 50), TimeoutError);
 * }
 * ```
 */
export function throwIfCancelled(): void {
  const job = CurrentJob.running;
  if (!job?.isCancelled) return;
  const { reason } = job.signal;
  // This wait takes the cancel, so that those in the job's `finally` run.
  if (runningNode()?.asyncCall !== undefined) ready(undefined).catch(() => {});
  throw reason;
}
