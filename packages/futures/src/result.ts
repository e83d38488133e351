/** An outcome held as a value. */
export type Result<T, E = unknown> =
  | { readonly ok: true; readonly value: T }
  | { readonly ok: false; readonly error: E };

/**
 * Gives the result's value, or throws its error.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { never, ready, timeout, TimeoutError, unwrap } from "@pendant/futures";
 *
 * assert.equal(unwrap(await timeout(ready("OK"), 5)), "OK");
 *
 * const late = await timeout(never(), 5);
 * assert.throws(() => unwrap(late), TimeoutError);
 * ```
 */
export function unwrap<T>(result: Result<T>): T {
  if (result.ok) return result.value;
  throw result.error;
}
