import { withSettings } from "../runtime/environment.ts";
import type { Executor } from "../runtime/executor.ts";
import { TaskNode } from "../runtime/node.ts";
import type { AwaitableTask, Work } from "../task.ts";

const FRESH_STACK = { needsFreshStack: true };

/**
 * Runs `work` under `name`, which dumps and errors show. Cancel safety: that of `work`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dump, named } from "@pendant/task";
 *
 * const tasks = await named("poller", async () => `${dump()}`);
 * assert.equal(tasks, "poller: running");
 * ```
 */
export function named<T>(name: string, work: Work<T>): AwaitableTask<T> {
  return Object.assign(new TaskNode<T>(work), { label: name });
}

/**
 * Runs `work` and its children on `executor`. The caller then resumes on its own.
 * Cancel safety: that of `work`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { currentExecutor, PriorityExecutor, sleep, withExecutor } from "@pendant/task";
 *
 * const urgent = new PriorityExecutor().at(9);
 * await withExecutor(urgent, async () => {
 *   await sleep(1);
 *   assert.equal(currentExecutor(), urgent);
 * });
 * ```
 */
export function withExecutor<T>(executor: Executor, work: Work<T>): AwaitableTask<T> {
  return new TaskNode(work, { environment: (env) => withSettings(env, { executor }) });
}

/**
 * Runs a task of either form from the other: `await call(generator)`, or
 * `yield* call(asyncFunction)`.
 *
 * The work runs on a fresh native stack. Each level of plain `yield*` makes a resume slower, and
 * thousands of levels overflow the stack, but recursion through `call` has neither problem.
 *
 * Cancel safety: that of `work`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { call, sleep, type Task } from "@pendant/task";
 *
 * function* measure(): Task<number> {
 *   yield* sleep(1);
 *   return 21.5;
 * }
 * assert.equal(await call(measure), 21.5);
 * ```
 */
export function call<T>(work: Work<T>): AwaitableTask<T> {
  return new TaskNode(work, FRESH_STACK);
}
