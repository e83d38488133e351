import { withSettings } from "../runtime/environment.ts";
import type { Executor } from "../runtime/executor.ts";
import { TaskNode } from "../runtime/node.ts";
import type { AwaitableTask, Work } from "../task.ts";

const FRESH_STACK = { needsFreshStack: true };

/**
 * Runs `work` under `name`, which dumps and errors show. Cancel safety: that of `work`.
 * @example
 * ```ts
 * import { call, dump, named, run, sleep, taskStack } from "@pendant/task";
 * await run(named("poller", call(() => (console.log(taskStack(), `${dump()}`), sleep(1)))));
 * ```
 */
export function named<T>(name: string, work: Work<T>): AwaitableTask<T> {
  return Object.assign(new TaskNode<T>(work), { label: name });
}

/**
 * Runs `work` and its children on `executor`. The caller then resumes on its own.
 * Cancel safety: that of `work`.
 */
export function withExecutor<T>(executor: Executor, work: Work<T>): AwaitableTask<T> {
  return new TaskNode(work, { environment: (env) => withSettings(env, { executor }) });
}

/**
 * Runs `work` on a fresh native stack, so that recursion through it has no depth limit and a
 * resume costs the same at any depth. Cancel safety: that of `work`.
 */
export function call<T>(work: Work<T>): AwaitableTask<T> {
  return new TaskNode(work, FRESH_STACK);
}
