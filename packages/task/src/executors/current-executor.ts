import { UsageError } from "@pendant/futures";
import type { Executor } from "../runtime/executor.ts";
import { runningNode } from "../runtime/node.ts";

/**
 * Returns the executor of the running task. Pass it to `run`, whose task would not inherit it.
 * @throws {UsageError} outside a task.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { currentExecutor, PriorityExecutor, withExecutor } from "@pendant/task";
 *
 * const urgent = new PriorityExecutor().at(9);
 * assert.equal(await withExecutor(urgent, async () => currentExecutor()), urgent);
 * ```
 */
export function currentExecutor(): Executor {
  const task = runningNode();
  if (task !== undefined) return task.env.executor;
  throw new UsageError("currentExecutor needs a running task. Call it under run() or main().");
}
