/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Bounded channels and fair locks. Every wait is first come, first served, and one that is timed
 * out or cancelled has had no effect.
 * @module
 */
export { type Channel, channel } from "./channel/channel.ts";
export type { ChannelFuture } from "./channel/end.ts";
export type { Receiver } from "./channel/receiver.ts";
export type { Reservation } from "./channel/reservation.ts";
export type { Sender } from "./channel/sender.ts";
export { CLOSED, EMPTY } from "./channel/signals.ts";
export type { Guard } from "./locks/guard.ts";
export { Mutex } from "./locks/mutex.ts";
