/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Bounded channels that pass values between tasks, and fair locks. A wait that times out or is
 * cancelled has had no effect.
 *
 * Start with {@link channel} or {@link Mutex}. Waiters of equal priority are served in the order in
 * which they came.
 * @module
 */
export { CLOSED, EMPTY, type Sequence } from "@pendant/futures";
export { type Broadcast, broadcast, type Delivery } from "./channel/broadcast.ts";
export { type Channel, channel } from "./channel/channel.ts";
export type { ChannelFuture } from "./channel/end.ts";
export {
  type Oneshot,
  oneshot,
  type OneshotReceiver,
  type OneshotSender,
} from "./channel/oneshot.ts";
export type { Receiver } from "./channel/receiver.ts";
export type { Reservation } from "./channel/reservation.ts";
export type { Sender } from "./channel/sender.ts";
export { timeoutOrClosed } from "./channel/timeout-or-closed.ts";
export { type Watch, watch, type Watcher } from "./channel/watch.ts";
export type { LockOptions } from "./locks/acquire.ts";
export type { Guard } from "./locks/guard.ts";
export { Latch } from "./locks/latch.ts";
export type { Locked, LockedPromise, LockedTask } from "./locks/locked.ts";
export { Mutex } from "./locks/mutex.ts";
export { RateLimiter, type RateLimiterOptions } from "./locks/rate-limiter.ts";
export { type Permit, Semaphore } from "./locks/semaphore.ts";
export { SharedMutex, type UpgradableGuard } from "./locks/shared-mutex.ts";
export { type ReadGuard, Synchronized, type WriteGuard } from "./locks/synchronized.ts";
