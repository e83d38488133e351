import { type ClockOptions, type Future, timeoutOr, UsageError } from "@pendant/futures";
import type { ChannelFuture } from "./end.ts";

/**
 * Gives a channel operation `ms` milliseconds, and after that what it would give if the channel
 * were closed. The channel stays open.
 *
 * Cancel safety: an operation that times out has had no effect.
 * @throws {UsageError} if `ms` is NaN, or `future` is not a channel's.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { channel, CLOSED, timeoutOrClosed } from "@pendant/sync";
 *
 * // Here, silence and the end of the channel both mean that there is no more to do.
 * const { receiver } = channel<string>(8);
 * assert.equal(await timeoutOrClosed(receiver.receive(), 5), CLOSED);
 * assert.equal(receiver.isClosed, false);
 * ```
 */
export function timeoutOrClosed<T>(
  future: ChannelFuture<T>,
  ms: number,
  options?: ClockOptions,
): Future<T> {
  if ("whenClosed" in Object(future)) return timeoutOr(future, ms, future.whenClosed, options);
  throw new UsageError(
    "timeoutOrClosed takes a channel's send, reserve or receive. For other futures, use timeoutOr.",
  );
}
