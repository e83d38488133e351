import {
  cleanupWait,
  type Context,
  Future,
  iterate,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
} from "@pendant/futures";
import { passOn, resourcesIn } from "@pendant/futures/driver";
import { type ChannelFuture, CLOSED, EMPTY, type Receiver } from "@pendant/sync";
import type { Feed } from "./feed.ts";
import type { TaskSequence } from "./sequence.ts";

/** The stamp of a resource that is an item of a sequence, until it is received. */
export const BUFFERED = -2;

/** A channel's receiver that tells its feed what has been taken, heard and closed. */
export class FeedReceiver<T> implements TaskSequence<T> {
  readonly [OPENED]: number = openingStamp();
  private readonly feed: Feed<T>;
  private readonly end: Receiver<T>;
  private isOpen: boolean;

  constructor(feed: Feed<T>, end: Receiver<T>, isOpen: boolean) {
    this.feed = feed;
    this.end = end;
    this.isOpen = isOpen;
  }

  get capacity(): number {
    return this.end.capacity;
  }

  get size(): number {
    return this.end.size;
  }

  get isClosed(): boolean {
    return this.end.isClosed;
  }

  receive(): ChannelFuture<T | typeof CLOSED> {
    return new FeedReceive(this, this.end.receive());
  }

  receiveMany(max?: number): ChannelFuture<T[] | typeof CLOSED> {
    return new FeedReceive(this, this.end.receiveMany(max));
  }

  tryReceive(): T | typeof EMPTY | typeof CLOSED {
    let item: T | typeof EMPTY | typeof CLOSED;
    try {
      item = this.end.tryReceive();
    } catch (error) {
      this.rethrow(error);
    }
    if (item !== EMPTY) this.report(item);
    return item;
  }

  clone(): TaskSequence<T> {
    return this.feed.adopt(this.end.clone(), this.isOpen);
  }

  close(error?: unknown): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.feed.close(this.end, error !== undefined);
  }

  stop(): Future<void> {
    return this.feed.stop(this);
  }

  [Symbol.asyncDispose](): PromiseLike<void> {
    return cleanupWait(this.stop());
  }

  [Symbol.dispose](): void {
    this.close();
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return iterate<T>(this);
  }

  /** Told of each item that has been received, and of the end. */
  report(item: unknown): void {
    if (resourcesIn(item).length > 0) passOn(item, BUFFERED, openingStamp());
    if (item !== CLOSED) this.feed.taken();
    else if (this.isOpen) this.feed.checkEnd();
  }

  rethrow(failure: unknown): never {
    this.feed.failureThrown();
    throw failure;
  }
}

class FeedReceive<T> extends Future<T | typeof CLOSED> {
  declare private readonly receiver: Pick<FeedReceiver<unknown>, "report" | "rethrow">;
  declare private readonly wait: Future<T | typeof CLOSED>;
  declare private item: unknown;

  constructor(receiver: FeedReceive<T>["receiver"], wait: Future<T | typeof CLOSED>) {
    super();
    this.receiver = receiver;
    this.wait = wait;
    this.item = undefined;
  }

  get whenClosed(): typeof CLOSED {
    return CLOSED;
  }

  protected poll(cx: Context): Poll<T | typeof CLOSED> {
    let item: Poll<T | typeof CLOSED>;
    try {
      item = this.wait.pend(cx);
    } catch (error) {
      this.receiver.rethrow(error);
    }
    if (item !== PENDING) this.receiver.report(this.item = item);
    return item;
  }

  override giveBack(): boolean {
    const [first] = resourcesIn(this.item);
    if (first !== undefined) passOn(this.item, first[OPENED], BUFFERED);
    return this.wait.giveBack();
  }

  protected override abandon(): void {
    this.wait.drop();
  }
}
