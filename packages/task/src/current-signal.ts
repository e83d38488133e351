import { runningNode } from "./runtime/node.ts";

/**
 * A signal that aborts when the running task is cancelled, for `fetch` and the like. It does not
 * abort when the task ends by itself. Outside any task, it never aborts.
 * @example
 * ```ts
 * import { setTimeout } from "node:timers/promises";
 * import { currentSignal, withTimeout } from "@pendant/task";
 * await withTimeout(() => setTimeout(1, "done", { signal: currentSignal() }), 1000);
 * ```
 */
export function currentSignal(): AbortSignal {
  return (runningNode() ?? new AbortController()).signal;
}
