import { runningNode } from "./runtime/node.ts";

/**
 * A signal that aborts when the running task is cancelled, for `fetch` and the like. It does not
 * abort when the task ends by itself. Outside any task, it never aborts.
 *
 * Once it has aborted it stays so, but a `defer` entry or a `shield` has a fresh one. A wait that
 * follows at once on the abort is taken for cleanup, and runs.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { setTimeout } from "node:timers/promises";
 * import { currentSignal, TimeoutError, withTimeout } from "@pendant/task";
 *
 * // Without the signal, the timeout would have to wait for the whole minute.
 * const slow = () => setTimeout(60_000, "done", { signal: currentSignal() });
 * await assert.rejects(async () => await withTimeout(slow, 5), TimeoutError);
 * ```
 */
export function currentSignal(): AbortSignal {
  return (runningNode() ?? new AbortController()).signal;
}
