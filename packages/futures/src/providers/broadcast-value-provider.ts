import type { Future } from "../future.ts";
import type { Result } from "../result.ts";
import { Provider } from "./provider.ts";

/**
 * Gives one value to every future that is waiting at the time.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { BroadcastValueProvider } from "@pendant/futures";
 *
 * using fixes = new BroadcastValueProvider<string>();
 * const forDisplay = fixes.get();
 * const forLog = fixes.get();
 *
 * assert.equal(fixes.resolve("48N 11E"), 2);
 * assert.equal(await forDisplay, "48N 11E");
 * assert.equal(await forLog, "48N 11E");
 * ```
 */
export class BroadcastValueProvider<T> extends Provider<T> {
  /**
   * Gives a future for the next value. It waits from this call, not from its first poll, and
   * throws `ProviderDisposedError` if the provider is disposed first.
   * Cancel safety: dropping it affects no other waiter, and never disposes the shared value.
   */
  get(): Future<T> {
    return this.enlist();
  }

  /** Resolves every waiting future, oldest first, and gives how many there were. */
  resolve(value: T): number {
    return this.settleAll({ ok: true, value });
  }
}

/**
 * A `BroadcastValueProvider` whose futures give `undefined` when it is cancelled or disposed.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { join, OptionalBroadcastValueProvider } from "@pendant/futures";
 *
 * using fixes = new OptionalBroadcastValueProvider<string>();
 * setTimeout(() => fixes.cancel()); // The receiver has lost the satellites.
 * assert.deepEqual(await join(fixes.get(), fixes.get()), [undefined, undefined]);
 * ```
 */
export class OptionalBroadcastValueProvider<T> extends BroadcastValueProvider<T | undefined> {
  /** Resolves every waiting future with `undefined`, and gives how many there were. */
  cancel(): number {
    return this.resolve(undefined);
  }

  /** A wait on a disposed optional provider gives `undefined`. */
  protected override outcomeOfDisposal(): Result<undefined> {
    return { ok: true, value: undefined };
  }
}
