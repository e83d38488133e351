import { discard } from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import { Permits } from "../gate.ts";

/**
 * What the ends of one channel share. A waiter is granted a permit, never an item: items enter
 * and leave only in a poll that finishes, so a dropped wait has nothing to put back.
 */
export class ChannelState<T> {
  declare readonly capacity: number;
  declare readonly buffer: Queue<T>;
  /** One permit for each slot that is neither filled nor promised to a sender. */
  declare readonly room: Permits;
  /** One permit for each buffered item that is not promised to a receiver. */
  declare readonly stock: Permits;
  declare isClosed: boolean;
  declare senders: number;
  declare receivers: number;
  /** What senders throw, if a receiver closed with an error. */
  declare sendError: unknown;
  /** What receivers throw after the last item, if a sender closed with an error. */
  declare receiveError: unknown;
  declare private readonly onClose: (() => void) | undefined;

  constructor(capacity: number, onClose?: () => void) {
    this.capacity = capacity;
    this.onClose = onClose;
    this.buffer = new Queue();
    this.room = new Permits(capacity);
    this.stock = new Permits(0);
    this.isClosed = false;
    this.senders = 0;
    this.receivers = 0;
    this.sendError = undefined;
    this.receiveError = undefined;
  }

  /** Whether no item will ever come. One promised to a waiter may still be handed on. */
  get isDrained(): boolean {
    return this.isClosed && this.buffer.size === 0;
  }

  /** Spends a permit from `room`. */
  put(item: T): void {
    this.buffer.push(item);
    this.stock.release(1);
  }

  /** Spends a permit from `stock`. */
  take(): T {
    const item = this.buffer.shift();
    this.room.release(1);
    if (this.isDrained) this.stock.wakeAll();
    return item;
  }

  /** Undoes a `take`. A sender may have filled its place, and then later ones wait longer. */
  giveBack(item: T): void {
    if (this.receivers === 0) return discard(item);
    this.buffer.unshift(item);
    this.room.available--;
    this.stock.release(1);
  }

  senderClosed(error: unknown): void {
    if (this.receiveError === undefined) this.receiveError = error;
    if (--this.senders === 0 || error !== undefined) this.close();
  }

  receiverClosed(error: unknown): void {
    if (this.sendError === undefined) this.sendError = error;
    if (--this.receivers === 0 || error !== undefined) this.close();
    if (this.receivers > 0) return;
    while (this.buffer.size > 0) discard(this.buffer.shift());
  }

  private close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.onClose?.();
    this.room.wakeAll();
    if (this.isDrained) this.stock.wakeAll();
  }
}
