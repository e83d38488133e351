import { checkOptions } from "@pendant/futures";
import { RUN_OPTIONS, type RunOptions, startTree } from "./runtime/root.ts";
import type { Work } from "./task.ts";

/** A real promise for a running task tree. */
export interface RunPromise<T> extends Promise<T> {
  /** Asks the tree to stop. The promise settles once its cleanup has run. */
  cancel(): void;
}

/**
 * Starts a task tree from ordinary code. It first runs in a later microtask, and always in the
 * caller's `AsyncLocalStorage` context. It is no child of the caller, and may outlive it.
 *
 * The promise rejects with `CancelledError` after a cancel, which need not be handled. A failure
 * that nobody handles is an unhandled rejection.
 *
 * A task that is cancelled before its first step never runs, so let it open what it closes.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { CancelledError, run, sleep } from "@pendant/task";
 *
 * const blinking = run(async () => {
 *   for (;;) await sleep(500);
 * });
 * await sleep(5);
 * blinking.cancel();
 * await assert.rejects(blinking, CancelledError);
 * ```
 */
export function run<T>(work: Work<T>, options?: RunOptions): RunPromise<T> {
  checkOptions(options, RUN_OPTIONS, "run");
  const root = startTree<T>(work, options);
  const promise = new Promise<unknown>((resolve) => {
    root.waiter = (result) => {
      if (!root.hasValue && root.failures === undefined) promise.catch(() => {});
      resolve(result);
    };
  }) as RunPromise<T>;
  promise.cancel = () => root.cancel();
  return promise;
}
