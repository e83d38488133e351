import { UsageError } from "@pendant/futures";
import type { Executor } from "../runtime/executor.ts";
import { runningNode } from "../runtime/node.ts";

/**
 * The executor of the running task.
 * @throws {UsageError} outside a task.
 */
export function currentExecutor(): Executor {
  const task = runningNode();
  if (task !== undefined) return task.env.executor;
  throw new UsageError("currentExecutor needs a running task. Call it under run() or main().");
}
