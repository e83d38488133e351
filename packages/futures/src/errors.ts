/**
 * A mistake in the calling program. The message names the remedy.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep, UsageError } from "@pendant/futures";
 *
 * const pause = sleep(1);
 * await pause;
 * await assert.rejects(async () => await pause, UsageError); // A future works only once.
 * ```
 */
export class UsageError extends Error {
  override name = "UsageError";
}

/**
 * A time limit passed before the operation finished.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { timeout, TimeoutError, ValueProvider } from "@pendant/futures";
 *
 * const replies = new ValueProvider<string>({ reason: "the modem's reply" });
 * const result = await timeout(replies.get(), 5);
 * assert(!result.ok && result.error instanceof TimeoutError);
 * assert.equal(result.error.message, "Timed out after 5 ms, waiting for the modem's reply");
 * ```
 */
export class TimeoutError extends Error {
  override name = "TimeoutError";
  /** The limit, in milliseconds. */
  readonly ms: number;
  /** What the operation was waiting for. */
  readonly waitingFor: readonly string[];

  /** Describes a limit of `ms` milliseconds. */
  constructor(ms: number, waitingFor: readonly string[] = []) {
    const wait = waitingFor.length > 0 ? `, waiting for ${waitingFor.join(" or ")}` : "";
    super(`Timed out after ${ms} ms${wait}`);
    this.waitingFor = waitingFor;
    this.ms = ms;
  }
}

/**
 * A provider was disposed before it could resolve this future.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ProviderDisposedError, ValueProvider } from "@pendant/futures";
 *
 * function ask() {
 *   using replies = new ValueProvider<string>();
 *   return replies.get();
 * }
 *
 * await assert.rejects(async () => await ask(), ProviderDisposedError);
 * ```
 */
export class ProviderDisposedError extends Error {
  override name = "ProviderDisposedError";

  /** Describes the loss of the provider. */
  constructor() {
    super("The provider was disposed before it gave a value");
  }
}

/**
 * The error of `prepareGiveBack`, for a future that waits for `what`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { cannotGiveBack, Future, join, ready } from "@pendant/futures";
 * class NextTicket extends Future<number> {
 *   protected poll = () => Math.random();
 *   override prepareGiveBack(): never {
 *     throw cannotGiveBack("a ticket");
 *   }
 * }
 * assert.throws(() => join(new NextTicket(), ready()), /a ticket is refused/);
 * ```
 */
export function cannotGiveBack(what: string): UsageError {
  return new UsageError(
    `A wait for ${what} is refused in all or join: if another input failed, they could not give it ` +
      "back. Use select, or wait for it in an async function that deals with the item itself.",
  );
}
