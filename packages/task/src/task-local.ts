import { runningNode, TaskNode } from "./runtime/node.ts";
import type { AwaitableTask, Work } from "./task.ts";

/**
 * A value that a task hands down to its children, and that its siblings never see.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { all, sleep, TaskLocal } from "@pendant/task";
 *
 * const port = new TaskLocal("no port");
 * async function report() {
 *   await sleep(1);
 *   return `${port.get()} is ready`;
 * }
 * const reports = await all([port.with("ttyUSB0", report), port.with("ttyUSB1", report)]);
 * assert.deepEqual(reports, ["ttyUSB0 is ready", "ttyUSB1 is ready"]);
 * ```
 */
export class TaskLocal<T> {
  private readonly initial: T;

  /** Makes a local that is `initial` wherever it has not been set. */
  constructor(initial: T) {
    this.initial = initial;
  }

  /** The value for the running task, or the initial one outside any. */
  get(): T {
    for (let at = runningNode()?.env.locals; at !== undefined; at = at.outer) {
      if (at.key === this) return at.value as T;
    }
    return this.initial;
  }

  /** Runs `work` with this local set to `value`. Cancel safety: that of `work`. */
  with<R>(value: T, work: Work<R>): AwaitableTask<R> {
    return new TaskNode(work, {
      environment: (env) => ({ ...env, locals: { key: this, value, outer: env.locals } }),
    });
  }
}
