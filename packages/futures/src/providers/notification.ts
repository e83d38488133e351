import type { Future } from "../future.ts";
import type { Result } from "../result.ts";
import { Provider } from "./provider.ts";

const NOTIFIED: Result<void> = { ok: true, value: undefined };

/**
 * An event with no value. It does not latch: for one that does, use `Latch` of `@pendant/sync`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Notification } from "@pendant/futures";
 *
 * using pressed = new Notification();
 * assert.equal(pressed.notify(), 0); // Nobody waits yet, so this press is missed.
 *
 * const press = pressed.wait();
 * assert.equal(pressed.notify(), 1);
 * await press;
 * ```
 */
export class Notification extends Provider<void> {
  /**
   * Waits for the next `notify`. It listens from this call, not from its first poll, and throws
   * `ProviderDisposedError` if the notification is disposed first.
   * Cancel safety: dropping it affects no other waiter.
   */
  wait(): Future<void> {
    return this.enlist();
  }

  /** Finishes every present wait, and gives how many there were. */
  notify(): number {
    return this.settleAll(NOTIFIED);
  }
}
