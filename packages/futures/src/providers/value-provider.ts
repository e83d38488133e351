import { UsageError } from "../errors.ts";
import type { Future } from "../future.ts";
import type { Poll } from "../poll.ts";
import type { Result } from "../result.ts";
import { Provider } from "./provider.ts";

/**
 * Hands out one future at a time, which may carry a request, and resolves it later.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ValueProvider } from "@pendant/futures";
 *
 * using replies = new ValueProvider<string>();
 * const reply = replies.get();
 * setTimeout(() => replies.resolve("OK"));
 * assert.equal(await reply, "OK");
 * ```
 */
export class ValueProvider<T, Request = void> extends Provider<T, Request> {
  /** Whether a future is waiting. */
  get hasFuture(): boolean {
    return !this.isEmpty;
  }

  /**
   * Gives a future for the next value. It waits from this call, not from its first poll, and
   * throws `ProviderDisposedError` if the provider is disposed first.
   *
   * Cancel safety: dropping it frees the provider. A value that it was given and never delivered
   * is lost. A resource that a callback opened for it is disposed.
   * @throws {UsageError} if a future is waiting already.
   */
  get(request: Request): Future<T> {
    const future = this.tryGet(request);
    if (future !== undefined) return future;
    throw new UsageError(
      "This provider serves one future at a time, and one is waiting. Drop it first, or use " +
        "tryGet, BroadcastValueProvider or ValueListProvider.",
    );
  }

  /** Like `get`, but gives `undefined` if a future is waiting already. */
  tryGet(request: Request): Future<T> | undefined {
    this.checkNotInCallback();
    return this.hasFuture ? undefined : this.enlist(request);
  }

  /** Resolves the waiting future. Gives false, and keeps nothing, if there is none. */
  resolve(value: T): boolean {
    return this.resolveOldest(value);
  }

  /** Resolves the waiting future with `answer`'s value, unless that is `PENDING`. */
  resolveIf(answer: (request: Request) => Poll<T>): boolean {
    return this.resolveMatching(answer, 1) === 1;
  }
}

/**
 * A `ValueProvider` whose future gives `undefined` when it is cancelled or disposed.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { OptionalValueProvider } from "@pendant/futures";
 *
 * using pinCodes = new OptionalValueProvider<string>();
 * setTimeout(() => pinCodes.cancel()); // The user has pressed Escape.
 * assert.equal(await pinCodes.get(), undefined);
 * ```
 */
export class OptionalValueProvider<T, Request = void>
  extends ValueProvider<T | undefined, Request> {
  /** Resolves the waiting future with `undefined`, and says whether there was one. */
  cancel(): boolean {
    return this.resolve(undefined);
  }

  /** A wait on a disposed optional provider gives `undefined`. */
  protected override outcomeOfDisposal(): Result<undefined> {
    return { ok: true, value: undefined };
  }
}
