import {
  bundle,
  checkInteger,
  CLOSED,
  type Context,
  EMPTY,
  iterate,
  PENDING,
  type Poll,
  type Sequence,
} from "@pendant/futures";
import { type ChannelFuture, End, EndFuture } from "./end.ts";
import type { ChannelState } from "./state.ts";

/**
 * The receiving end of a channel. Any number of tasks may share one; each item reaches one of
 * them. If a sender closed with an error, each operation throws it instead of giving `CLOSED`.
 * `for await` receives until then, and leaving the loop early leaves the receiver open.
 */
export interface Receiver<T> extends Disposable, Sequence<T> {
  /** The most items the channel holds. */
  readonly capacity: number;
  /** How many items are buffered. */
  readonly size: number;
  /** Whether this end or the whole channel is closed. Buffered items may remain. */
  readonly isClosed: boolean;
  /**
   * Waits for the oldest item. Gives `CLOSED` once the channel is closed and drained.
   *
   * Cancel safety: a dropped receive has taken nothing, and passes its turn to the next receiver.
   */
  receive(): ChannelFuture<T | typeof CLOSED>;
  /**
   * Waits for one item, then gives it with those behind it, up to `max` in all.
   *
   * Cancel safety: as for `receive`.
   * @throws {UsageError} if `max` is not a whole number of at least 1.
   */
  receiveMany(max?: number): ChannelFuture<T[] | typeof CLOSED>;
  /** Like `receive`, but gives `EMPTY` instead of waiting. */
  tryReceive(): T | typeof EMPTY | typeof CLOSED;
  /** Makes another receiver, to be closed separately. The clone of a closed end is closed. */
  clone(): Receiver<T>;
  /**
   * Closes this end, as disposing does; its pending receives give `CLOSED`. The channel closes with
   * its last receiver, or at once if there is an `error`, which senders then throw. Items that the
   * last receiver leaves behind are disposed if they are Pendant's own resources or leases of
   * `acquireRelease`, unless a scope, a watch or the like holds them.
   */
  close(error?: unknown): void;
}

/** The one implementation of `Receiver`. */
export class ReceivingEnd<T> extends End<T> implements Receiver<T> {
  constructor(state: ChannelState<T>, isClone: boolean) {
    super(state, state.stock, isClone);
    state.receivers++;
  }

  get capacity(): number {
    return this.state.capacity;
  }

  get size(): number {
    return this.state.buffer.size;
  }

  get isClosed(): boolean {
    return !this.isOpen || this.state.isClosed;
  }

  /** Whether this end will never receive another item. */
  get isFinished(): boolean {
    return !this.isOpen || this.state.isDrained;
  }

  receive(): ChannelFuture<T | typeof CLOSED> {
    return new Receive(this);
  }

  receiveMany(max: number = this.capacity): ChannelFuture<T[] | typeof CLOSED> {
    return new ReceiveMany(this, checkInteger(max, "The limit of receiveMany", 1));
  }

  tryReceive(): T | typeof EMPTY | typeof CLOSED {
    if (this.isFinished) return this.refuse();
    return this.gate.tryTake(1) ? this.state.take() : EMPTY;
  }

  clone(): Receiver<T> {
    const clone = new ReceivingEnd(this.state, true);
    if (!this.isOpen) clone.close();
    return clone;
  }

  close(error?: unknown): void {
    if (this.shut()) this.state.receiverClosed(error);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return iterate<T>(this);
  }

  /** Answers an operation that found the end. */
  refuse(): typeof CLOSED {
    if (this.isOpen && this.state.receiveError !== undefined) throw this.state.receiveError;
    return CLOSED;
  }
}

const REASON = "an item from a channel";

class Receive<T> extends EndFuture<T | typeof CLOSED, ReceivingEnd<T>> {
  declare private taken: T | typeof EMPTY;

  constructor(receiver: ReceivingEnd<T>) {
    super(receiver);
    this.taken = EMPTY;
  }

  get whenClosed(): typeof CLOSED {
    return CLOSED;
  }

  override pend(cx: Context): Poll<T | typeof CLOSED> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, T | typeof CLOSED> {
    return this.inlineNext();
  }

  protected poll(cx: Context): Poll<T | typeof CLOSED> {
    const receiver = this.owner;
    if (receiver.isFinished) {
      this.abandon();
      return receiver.refuse();
    }
    if ((this.ticket = receiver.pollPermit(this.ticket, cx, REASON)) !== undefined) return PENDING;
    return this.taken = receiver.state.take();
  }

  override giveBack(): boolean {
    const { taken } = this;
    this.taken = EMPTY;
    if (taken !== EMPTY) this.owner.state.giveBack(taken as T);
    return taken !== EMPTY;
  }
}

class ReceiveMany<T> extends EndFuture<T[] | typeof CLOSED, ReceivingEnd<T>> {
  declare private readonly max: number;
  declare private taken: T[] | undefined;

  constructor(receiver: ReceivingEnd<T>, max: number) {
    super(receiver);
    this.max = max;
    this.taken = undefined;
  }

  get whenClosed(): typeof CLOSED {
    return CLOSED;
  }

  protected poll(cx: Context): Poll<T[] | typeof CLOSED> {
    const receiver = this.owner;
    if (receiver.isFinished) {
      this.abandon();
      return receiver.refuse();
    }
    if ((this.ticket = receiver.pollPermit(this.ticket, cx, REASON)) !== undefined) return PENDING;
    const { state, gate } = receiver;
    const items = [state.take()];
    while (items.length < this.max && gate.tryTake(1)) items.push(state.take());
    return this.taken = bundle(items, items);
  }

  override giveBack(): boolean {
    const { taken } = this;
    this.taken = undefined;
    for (const item of taken?.toReversed() ?? []) this.owner.state.giveBack(item);
    return taken !== undefined;
  }
}
