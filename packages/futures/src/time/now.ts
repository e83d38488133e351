import { runningTask } from "../driver/ambient.ts";
import { systemClock } from "./system-clock.ts";

/**
 * Reads the running task's clock, or the system clock outside a task.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { now, sleep } from "@pendant/futures";
 *
 * const start = now();
 * await sleep(5);
 * assert(now() >= start + 5);
 * ```
 */
export function now(): number {
  return (runningTask()?.clock ?? systemClock).now();
}
