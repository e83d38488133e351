import {
  checkInteger,
  CLOSED,
  EMPTY,
  iterate,
  OPENED,
  openingStamp,
  PENDING,
  requireWait,
  type Sequence,
  UsageError,
} from "@pendant/futures";
import type { ChannelFuture } from "../channel/end.ts";
import { block, type Blocked, type BlockingOptions } from "./block.ts";
import { ByteRing } from "./byte-ring.ts";
import { Region } from "./region.ts";
import { type SharedOperation, ThreadWait, tryNow } from "./wait.ts";

const MAX_CAPACITY = 2 ** 29;

type Received = Uint8Array<ArrayBuffer> | typeof CLOSED;

class ChannelWait<T, Input> extends ThreadWait<T, Input> {
  declare readonly whenClosed: T;

  constructor(operation: SharedOperation<T, Input>, input: Input, whenClosed: NoInfer<T>) {
    super(operation, input);
    this.whenClosed = whenClosed;
  }
}

/**
 * A bounded first-in, first-out channel of byte messages, on which any number of threads may send
 * and receive. Each message is copied, and reaches one receiver whole.
 *
 * Each way of sending throws `UsageError` unless given a `Uint8Array` no longer than the capacity.
 * The futures of one object are served in order of arrival, but threads have no fixed order.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ThreadChannel } from "@pendant/sync/thread";
 *
 * using samples = new ThreadChannel(4096);
 *
 * // A worker that is given `samples.buffer` does this:
 * new ThreadChannel(samples.buffer).blockingSend(Uint8Array.of(7, 9));
 *
 * assert.deepEqual(await samples.receive(), Uint8Array.of(7, 9));
 * ```
 */
export class ThreadChannel implements Sequence<Uint8Array<ArrayBuffer>>, Disposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  private readonly region: Region;
  private readonly ring: ByteRing;
  private readonly sending: SharedOperation<boolean, Uint8Array>;
  private readonly receiving: SharedOperation<Received>;

  /**
   * Makes a channel that holds `source` bytes, or joins the one whose `buffer` is given. A
   * message takes its length rounded up to a multiple of 8, and each after the first 8 more.
   * @throws {UsageError} unless given a whole number from 1 to 2²⁹, or a channel's buffer.
   */
  constructor(source: number | SharedArrayBuffer) {
    const isNew = typeof source === "number";
    if (isNew) checkInteger(source, "A thread channel's capacity", 1, MAX_CAPACITY);
    const byteLength = isNew ? ByteRing.byteLength(source) : 0;
    this.region = new Region("ThreadChannel", byteLength, isNew ? [] : [source]);
    const ring = this.ring = new ByteRing(this.region, isNew ? source : undefined);
    this.sending = {
      signal: ring.senders,
      reason: "room in a thread channel",
      attempt: (message) => ring.put(message),
    };
    this.receiving = {
      takesItem: true,
      signal: ring.receivers,
      reason: "a message from a thread channel",
      attempt: () => ring.take(),
    };
  }

  /** What to pass to another thread. */
  get buffer(): SharedArrayBuffer {
    return this.region.share();
  }

  /** The length of the longest message. */
  get capacity(): number {
    return this.ring.capacity;
  }

  /** Whether any thread has closed the channel. Messages may remain. */
  get isClosed(): boolean {
    return this.ring.isClosed;
  }

  /**
   * Waits for room and only then copies `message` in, so leave it unchanged meanwhile. Gives
   * false, having sent nothing, once closed.
   *
   * Cancel safety: a dropped send has sent nothing.
   */
  send(message: Uint8Array): ChannelFuture<boolean> {
    const send = new ChannelWait(this.sending, this.checked(message), false);
    return requireWait(send, "A thread channel's send");
  }

  /** Sends `message` if that needs no wait. After false, `isClosed` tells closed from full. */
  trySend(message: Uint8Array): boolean {
    return tryNow(this.sending, this.checked(message)) === true;
  }

  /**
   * Like `send`, but holds the thread.
   * @throws {UsageError} inside a task, or if nothing could end the wait.
   */
  blockingSend<O extends BlockingOptions | undefined = undefined>(
    message: Uint8Array,
    options?: O,
  ): Blocked<boolean, O> {
    return block(this.sending, this.checked(message), options, "blockingSend", "send()") as never;
  }

  /**
   * Waits for the oldest message. Gives `CLOSED` once the channel is closed and drained.
   *
   * Cancel safety: a dropped receive has taken nothing.
   */
  receive(): ChannelFuture<Uint8Array<ArrayBuffer> | typeof CLOSED> {
    return new ChannelWait(this.receiving, undefined, CLOSED);
  }

  /** Like `receive`, but gives `EMPTY` instead of waiting. */
  tryReceive(): Uint8Array<ArrayBuffer> | typeof EMPTY | typeof CLOSED {
    const message = tryNow(this.receiving, undefined);
    return message === PENDING ? EMPTY : message;
  }

  /**
   * Like `receive`, but holds the thread.
   * @throws {UsageError} inside a task, or if nothing could end the wait.
   */
  blockingReceive<O extends BlockingOptions | undefined = undefined>(
    options?: O,
  ): Blocked<Uint8Array<ArrayBuffer> | typeof CLOSED, O> {
    return block(this.receiving, undefined, options, "blockingReceive", "receive()") as never;
  }

  /** Closes the channel for every thread. Sends give false; receivers drain it first. */
  close(): void {
    this.ring.close();
  }

  /** Closes the channel for every thread. */
  [Symbol.dispose](): void {
    this.close();
  }

  /** Receives until the channel is closed and drained. */
  [Symbol.asyncIterator](): AsyncIterator<Uint8Array<ArrayBuffer>> {
    return iterate<Uint8Array<ArrayBuffer>>(this);
  }

  private checked(message: Uint8Array): Uint8Array {
    if (!(message instanceof Uint8Array)) {
      throw new UsageError("A thread channel carries Uint8Arrays. Encode the message first.");
    }
    if (message.length <= this.capacity) return message;
    throw new UsageError(
      `A message of ${message.length} bytes can never fit a channel of ${this.capacity}. Split ` +
        "it, or make a larger channel.",
    );
  }
}
