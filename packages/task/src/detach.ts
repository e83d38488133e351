import { systemClock } from "@pendant/futures";
import { AsyncCall } from "./runtime/async-call.ts";
import { callAs, storageUse } from "./runtime/async-context.ts";
import { runningNode, TaskNode } from "./runtime/node.ts";

/**
 * Calls `fn` outside any task, and gives what it returns. Start with it whatever others will share,
 * such as a client, a server or a timer: no task's cancel then reaches its waits and listeners. It
 * keeps the caller's own `AsyncLocalStorage` context, and a simulated clock.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { attempt, detach, never, sleep, withTimeout } from "@pendant/task";
 * let warmUp: Promise<string> | undefined;
 * async function request() {
 *   warmUp ??= detach(async () => (await sleep(20), "ready"));
 *   await never();
 * }
 * await attempt(withTimeout(request, 5));
 * assert.equal(await warmUp, "ready");
 * ```
 */
export function detach<R>(fn: () => R): R {
  const env = runningNode()?.env;
  if (env === undefined) return fn();
  if (env.clock === systemClock) return callAs(undefined, fn, undefined);
  // A task that is in no tree, and that nothing cancels, carries the clock.
  const carrier = new TaskNode(undefined);
  carrier.env = { ...env, locals: undefined };
  storageUse.isNeeded = true;
  return callAs(new AsyncCall(carrier, true), fn, undefined);
}
