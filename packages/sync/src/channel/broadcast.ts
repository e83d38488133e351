import { checkInteger, OPENED, openingStamp, share } from "@pendant/futures";
import { type Receiver, ReceivingEnd } from "./receiver.ts";
import { ChannelState } from "./state.ts";

/** One value, as a subscriber receives it. */
export interface Delivery<T> {
  /** What was sent. Every subscriber is given the same one, and none disposes it. */
  readonly value: T;
  /** How many values just before this one were dropped because the subscriber was behind. */
  readonly missed: number;
}

/** Sends each value to every subscriber, and never waits for a slow one. */
export interface Broadcast<T> extends Disposable {
  /** How many subscriptions are open. */
  readonly subscriberCount: number;
  /** Whether it has been closed. */
  readonly isClosed: boolean;
  /**
   * Queues `value` for each subscriber; one that is full loses its oldest. Gives how many
   * subscribers there were, which is 0 once closed.
   */
  send(value: T): number;
  /** Gives a receiver of every value sent from now on. Close it, or it stays subscribed. */
  subscribe(): Receiver<Delivery<T>>;
  /** Closes it, as disposing does. Subscribers drain, and then get `CLOSED` or throw `error`. */
  close(error?: unknown): void;
}

type Subscription<T> = ChannelState<{ value: T; missed: number }>;

class Broadcaster<T> implements Broadcast<T> {
  readonly [OPENED]: number = openingStamp();
  isClosed = false;
  private error: unknown = undefined;
  private readonly capacity: number;
  private readonly queues = new Set<Subscription<T>>();

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  get subscriberCount(): number {
    return this.queues.size;
  }

  send(value: T): number {
    share(value);
    for (const queue of this.queues) {
      const delivery = { value, missed: 0 };
      if (queue.room.tryTake(1)) queue.put(delivery);
      else {
        const lost = queue.buffer.shift();
        queue.buffer.push(delivery);
        queue.buffer.at(0).missed = lost.missed + 1;
      }
    }
    return this.queues.size;
  }

  subscribe(): Receiver<Delivery<T>> {
    const queue: Subscription<T> = new ChannelState(this.capacity, () => this.queues.delete(queue));
    queue.senders++;
    if (this.isClosed) queue.senderClosed(this.error);
    else this.queues.add(queue);
    return new ReceivingEnd(queue, false);
  }

  close(error?: unknown): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.error = error;
    for (const queue of this.queues) queue.senderClosed(error);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/**
 * Makes a broadcast on which each subscriber may fall `capacity` values behind.
 * @throws {UsageError} if `capacity` is not a whole number of at least 1.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { broadcast } from "@pendant/sync";
 *
 * using fixes = broadcast<string>(2);
 * using subscriber = fixes.subscribe();
 * for (const fix of ["a", "b", "c"]) fixes.send(fix);
 *
 * assert.deepEqual(await subscriber.receive(), { value: "b", missed: 1 });
 * assert.deepEqual(await subscriber.receive(), { value: "c", missed: 0 });
 * ```
 */
export function broadcast<T = void>(capacity: number): Broadcast<T> {
  return new Broadcaster(checkInteger(capacity, "A broadcast's capacity", 1));
}
