import type { Future } from "./future.ts";

const cleanupWaits = new WeakSet<Future<unknown>>();

/**
 * Marks the future that an async disposer gives, and gives it back. The cancel of an async task
 * does not withdraw it, so that `await using` ends only when the resource has closed.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { cleanupWait, map, never, sleep, TimeoutError } from "@pendant/futures";
 * import { run, withTimeout } from "@pendant/task";
 *
 * const valve = {
 *   isOpen: true,
 *   [Symbol.asyncDispose]: () => cleanupWait(map(sleep(5), () => void (valve.isOpen = false))),
 * };
 *
 * async function fill(): Promise<void> {
 *   await using _open = valve;
 *   await never();
 * }
 *
 * // With no cleanup window, the cancel would cut an unmarked wait short.
 * await assert.rejects(run(withTimeout(fill, 5), { cleanupWindow: 0 }), TimeoutError);
 * assert.equal(valve.isOpen, false);
 * ```
 */
export function cleanupWait<F extends Future<unknown>>(future: F): F {
  cleanupWaits.add(future);
  return future;
}

/** Whether `cleanupWait` has marked `value`. */
export function isCleanupWait(value: object): boolean {
  return cleanupWaits.has(value as Future<unknown>);
}
