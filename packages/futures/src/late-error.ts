import { ambient } from "./driver/ambient.ts";

/**
 * Reports a failure that came too late for its waiter. If the running task is being cancelled, it
 * joins that task's errors. Otherwise it is printed: the waiter has had its answer, so the program
 * goes on.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { boxed, never, reportLateError } from "@pendant/futures";
 * import { run, sleep } from "@pendant/task";
 *
 * const idle = never();
 * const transfer = boxed({
 *   pend: (cx) => idle.pend(cx),
 *   drop() {
 *     idle.drop();
 *     reportLateError(new Error("The bus did not stop"));
 *   },
 * });
 *
 * const task = run(transfer);
 * await sleep(1);
 * task.cancel();
 * await assert.rejects(task, /The bus did not stop/);
 * ```
 */
export function reportLateError(error: unknown): void {
  if (ambient.cx?.takeLateError(error)) return;
  console.error("An operation failed after its waiter had stopped waiting:", error);
}
