import { type ClockOptions, type Future, timeoutOr, UsageError } from "@pendant/futures";
import type { ChannelFuture } from "./end.ts";

/**
 * Gives a channel operation `ms` milliseconds, and after that what it would give if the channel
 * were closed. The channel stays open.
 *
 * Cancel safety: an operation that times out has had no effect.
 * @throws {UsageError} if `ms` is NaN, or `future` is not a channel's.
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
