import { checkInteger } from "@pendant/futures";
import { type Receiver, ReceivingEnd } from "./receiver.ts";
import { type Sender, SendingEnd } from "./sender.ts";
import { ChannelState } from "./state.ts";

/** The two ends of a channel. */
export interface Channel<T> {
  /** Where items go in. */
  readonly sender: Sender<T>;
  /** Where they come out. */
  readonly receiver: Receiver<T>;
}

/**
 * Makes a first-in, first-out channel that holds up to `capacity` items. Its memory grows with
 * the items in it, not with the capacity.
 *
 * An arriving item, or freed room, is set aside for the oldest waiter, and no newcomer or `try…`
 * call can take it. Items themselves move only when a wait finishes, so wait for each send before
 * making the next if their order matters.
 * @throws {UsageError} if `capacity` is not a whole number of at least 1.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { channel, CLOSED } from "@pendant/sync";
 *
 * const { sender, receiver } = channel<number>(8);
 * await sender.send(21.5);
 * sender.close();
 *
 * assert.equal(await receiver.receive(), 21.5);
 * assert.equal(await receiver.receive(), CLOSED);
 * ```
 */
export function channel<T = void>(capacity: number): Channel<T> {
  const state = new ChannelState<T>(checkInteger(capacity, "A channel's capacity", 1));
  return { sender: new SendingEnd(state, false), receiver: new ReceivingEnd(state, false) };
}
