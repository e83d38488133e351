import {
  checkInteger,
  type Context,
  EMPTY,
  type Future,
  iterate,
  PENDING,
  type Poll,
} from "@pendant/futures";
import { ERRNO } from "../sys/errno.ts";
import { Turns } from "../turns.ts";
import type { Link } from "./link.ts";
import type { CanSequence } from "./types.ts";

const OPERATION = "receive from";

/** The one `CanSequence`. It holds one batch at most: the rest stays in the kernel, which counts. */
export class Inflow<T> implements CanSequence<T> {
  private readonly link: Link<T>;
  private readonly turns: Turns;
  private batch: T[] = [];
  private taken = 0;
  /** Whether the socket has been emptied since the last wait. */
  private isEmptied = false;

  /** `what` names an item, as in "a frame". */
  constructor(link: Link<T>, what: string) {
    const { path, readable } = link.socket;
    this.link = link;
    this.turns = new Turns(`${what} on ${path}`, () => readable.cancel());
  }

  receive(): Future<T> {
    return this.turns.take(this.pollOne, undefined, this.giveOneBack);
  }

  tryReceive(): T | typeof EMPTY {
    this.link.checkOpen(OPERATION);
    return this.turns.waiters.isEmpty && this.fill() ? this.batch[this.taken++] : EMPTY;
  }

  receiveMany(max = 64): Future<T[]> {
    checkInteger(max, "The limit of receiveMany", 1);
    return this.turns.take(this.pollMany, max, this.giveBack);
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    // The receive asks the kernel anyway, so its shortcut looks only at the batch.
    const tryReceive = (): T | typeof EMPTY =>
      this.taken < this.batch.length ? this.tryReceive() : EMPTY;
    const receive = (): Future<T> => this.turns.take(this.pollInLoop, undefined);
    return iterate({ receive, tryReceive });
  }

  /** A loop loses nothing by a turn of the host, so it saves the call that would find no frame. */
  private readonly pollInLoop = (cx: Context): Poll<T> => {
    const mayWait = this.isEmptied && this.taken === this.batch.length && this.link.isUp;
    return mayWait ? this.wait(cx) : this.pollOne(cx);
  };

  private readonly pollOne = (cx: Context): Poll<T> =>
    this.isReady(cx) ? this.batch[this.taken++] : PENDING;

  private readonly pollMany = (cx: Context, max: number): Poll<T[]> => {
    if (!this.isReady(cx)) return PENDING;
    const items = this.batch.slice(this.taken, this.taken + max);
    this.taken += items.length;
    return items;
  };

  private readonly giveBack = (items: T[]): void => {
    this.batch = [...items, ...this.batch.slice(this.taken)];
    this.taken = 0;
  };

  private readonly giveOneBack = (item: T): void => this.giveBack([item]);

  private isReady(cx: Context): boolean {
    this.link.checkOpen(OPERATION);
    if (this.fill()) return true;
    this.wait(cx);
    return false;
  }

  private wait(cx: Context): typeof PENDING {
    this.isEmptied = false;
    this.link.socket.readable.wait(cx, this.turns.reason);
    return PENDING;
  }

  /** Says whether there is an item. The kernel tells of a loss ahead of what had arrived before it. */
  private fill(): boolean {
    const { link } = this;
    while (this.taken === this.batch.length) {
      const result = link.socket.take();
      if (typeof result !== "number") {
        this.batch = result;
        this.taken = 0;
        this.isEmptied = link.socket.isEmptied === true;
      } else if (result === -ERRNO.EAGAIN) {
        link.checkUp(OPERATION);
        return false;
      } else if (!link.noteLoss(result)) throw link.error(result, OPERATION);
    }
    return true;
  }
}
