import { runningNode, TaskNode } from "./runtime/node.ts";
import type { AwaitableTask, Work } from "./task.ts";

/**
 * A value that a task hands down to its children, and that its siblings never see.
 * @example
 * ```ts
 * import { run, sleep, TaskLocal } from "@pendant/task";
 * const delay = new TaskLocal(1000);
 * await run(delay.with(1, () => sleep(delay.get())));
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
