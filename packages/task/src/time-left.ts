import { Deadline } from "./combinators/with-timeout.ts";
import { runningNode } from "./runtime/node.ts";
import { Role } from "./runtime/tree.ts";

/**
 * How many milliseconds are left before the nearest `withTimeout` cancels the running task: 0 once
 * that has passed, and `Infinity` if there is none. Hand it to a database or a header, so that the
 * other side stops too. A shield, cleanup, a service and a `drain` child have no deadline from outside.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep, timeLeft, withTimeout } from "@pendant/task";
 * import { simulate } from "@pendant/task/testing";
 * const query = async () => (await sleep(30), timeLeft());
 * assert.equal(await simulate(withTimeout(query, 100)), 70);
 * ```
 */
export function timeLeft(): number {
  let left = Infinity;
  for (let task = runningNode(); task !== undefined; task = task.parent) {
    const { supervisor, role } = task;
    if (supervisor instanceof Deadline) left = Math.min(left, supervisor.timeLeft(task));
    const outlivesDeadline = role === Role.Cleanup || role === Role.Service || role === Role.Drain;
    if (outlivesDeadline || supervisor?.isShield || role === Role.Owned) break;
  }
  return Math.max(0, left);
}
