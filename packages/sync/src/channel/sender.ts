import { type Context, PENDING, type Poll, requireWait } from "@pendant/futures";
import { type ChannelFuture, End, EndFuture } from "./end.ts";
import { type Reservation, Slot } from "./reservation.ts";
import { checkItem } from "./signals.ts";
import type { ChannelState } from "./state.ts";

/**
 * The sending end of a channel. Any number of tasks may share one. If a receiver closed with an
 * error, each operation throws it instead of reporting that the channel is closed. Sending
 * `CLOSED`, `EMPTY` or `PENDING` throws `UsageError`.
 */
export interface Sender<T> extends Disposable {
  /** The most items the channel holds. */
  readonly capacity: number;
  /** How many items could be sent now without waiting, were the channel open. */
  readonly remaining: number;
  /** Whether this end or the whole channel is closed, so that nothing more can be sent. */
  readonly isClosed: boolean;
  /**
   * Waits for room and buffers `item`. Gives false, having sent nothing, once closed.
   *
   * Cancel safety: a dropped send has sent nothing, and passes its room to the next sender.
   */
  send(item: T): ChannelFuture<boolean>;
  /** Buffers `item` if there is room now. After false, `isClosed` tells closed from full. */
  trySend(item: T): boolean;
  /**
   * Waits for room and keeps it for one item. Gives `undefined` once closed.
   *
   * Cancel safety: a dropped wait keeps no room.
   * @example
   * ```ts
   * import assert from "node:assert/strict";
   * import { channel, CLOSED } from "@pendant/sync";
   *
   * const [input, output] = [channel<number>(4), channel<number>(4)];
   * input.sender.trySend(1);
   *
   * // A cancel at either wait loses no item.
   * using slot = await output.sender.reserve();
   * if (slot !== undefined) {
   *   const item = await input.receiver.receive();
   *   if (item !== CLOSED) slot.commit(item);
   * }
   * assert.equal(output.receiver.tryReceive(), 1);
   * ```
   */
  reserve(): ChannelFuture<Reservation<T> | undefined>;
  /** Keeps room for one item, if there is room now. */
  tryReserve(): Reservation<T> | undefined;
  /** Makes another sender, to be closed separately. The clone of a closed end is closed. */
  clone(): Sender<T>;
  /**
   * Closes this end, as disposing does; its pending sends give false. The channel closes with its
   * last sender, or at once if there is an `error`, which receivers throw after the last item.
   */
  close(error?: unknown): void;
}

/** The one implementation of `Sender`. */
export class SendingEnd<T> extends End<T> implements Sender<T> {
  constructor(state: ChannelState<T>, isClone: boolean) {
    super(state, state.room, isClone);
    state.senders++;
  }

  get capacity(): number {
    return this.state.capacity;
  }

  get remaining(): number {
    return this.gate.available;
  }

  get isClosed(): boolean {
    return !this.isOpen || this.state.isClosed;
  }

  send(item: T): ChannelFuture<boolean> {
    return requireWait(new Send(this, checkItem(item)), "A channel's send");
  }

  trySend(item: T): boolean {
    checkItem(item);
    if (this.isClosed) return this.refuse();
    if (!this.gate.tryTake(1)) return false;
    this.state.put(item);
    return true;
  }

  reserve(): ChannelFuture<Reservation<T> | undefined> {
    return new Reserve(this);
  }

  tryReserve(): Reservation<T> | undefined {
    if (this.isClosed) return void this.refuse();
    return this.gate.tryTake(1) ? new Slot(this) : undefined;
  }

  clone(): Sender<T> {
    const clone = new SendingEnd(this.state, true);
    if (!this.isOpen) clone.close();
    return clone;
  }

  close(error?: unknown): void {
    if (this.shut()) this.state.senderClosed(error);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Answers an operation that found the way closed. */
  refuse(): false {
    if (this.isOpen && this.state.sendError !== undefined) throw this.state.sendError;
    return false;
  }
}

const REASON = "room in a channel";

class Send<T> extends EndFuture<boolean, SendingEnd<T>> {
  declare private readonly item: T;

  constructor(sender: SendingEnd<T>, item: T) {
    super(sender);
    this.item = item;
  }

  get whenClosed(): boolean {
    return false;
  }

  override pend(cx: Context): Poll<boolean> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, boolean> {
    return this.inlineNext();
  }

  protected poll(cx: Context): Poll<boolean> {
    const sender = this.owner;
    if (sender.isClosed) {
      this.abandon();
      return sender.refuse();
    }
    if ((this.ticket = sender.pollPermit(this.ticket, cx, REASON)) !== undefined) return PENDING;
    sender.state.put(this.item);
    return true;
  }
}

class Reserve<T> extends EndFuture<Reservation<T> | undefined, SendingEnd<T>> {
  get whenClosed(): undefined {
    return undefined;
  }

  protected poll(cx: Context): Poll<Reservation<T> | undefined> {
    const sender = this.owner;
    if (sender.isClosed) {
      this.abandon();
      return void sender.refuse();
    }
    if ((this.ticket = sender.pollPermit(this.ticket, cx, REASON)) !== undefined) return PENDING;
    return new Slot(sender);
  }
}
