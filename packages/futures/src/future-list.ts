import { UsageError } from "./errors.ts";
import type { FutureCore } from "./future-core.ts";

/**
 * A first-in, first-out list of waiters. Joining and leaving take constant time and no memory.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { FutureList, PENDING, waitUntil } from "@pendant/futures";
 *
 * const frames: string[] = [];
 * const waiters = new FutureList();
 * const nextFrame = { waiters, reason: "a frame", check: () => frames.shift() ?? PENDING };
 *
 * setTimeout(() => {
 *   frames.push("frame 1");
 *   waiters.resolveOne();
 * });
 * assert.equal(await waitUntil(nextFrame), "frame 1");
 * assert(waiters.isEmpty);
 * ```
 */
export class FutureList<Data = void> {
  declare private head: FutureCore<Data> | undefined;
  declare private tail: FutureCore<Data> | undefined;
  declare private count: number;

  /** Makes an empty list. */
  constructor() {
    this.head = this.tail = undefined;
    this.count = 0;
  }

  /** How many waiters are listed. */
  get size(): number {
    return this.count;
  }

  /** Whether nobody is listed. */
  get isEmpty(): boolean {
    return this.head === undefined;
  }

  /** The oldest waiter. Follow `next` from it to visit the rest. */
  get first(): FutureCore<Data> | undefined {
    return this.head;
  }

  /** The newest waiter. Follow `previous` from it to visit the rest. */
  get last(): FutureCore<Data> | undefined {
    return this.tail;
  }

  /**
   * Adds a waiter at the back.
   * @throws {UsageError} if the core is in a list already.
   */
  push(core: FutureCore<Data>): void {
    this.link(core, this.tail, undefined);
  }

  /** Like `push`, but at the front: for a waiter that was popped and must keep its turn. */
  pushFront(core: FutureCore<Data>): void {
    this.link(core, undefined, this.head);
  }

  /** Like `push`, but just behind `previous`, which is in this list, or else at the front. */
  insertAfter(previous: FutureCore<Data> | undefined, core: FutureCore<Data>): void {
    this.link(core, previous, previous === undefined ? this.head : previous.next);
  }

  /** Adds a waiter only if the list is empty, and says whether it did. */
  pushIfEmpty(core: FutureCore<Data>): boolean {
    if (!this.isEmpty) return false;
    this.push(core);
    return true;
  }

  /** Takes out the oldest waiter, without waking it. */
  pop(): FutureCore<Data> | undefined {
    const core = this.head;
    if (core !== undefined) this.remove(core);
    return core;
  }

  /** Takes out `core`, without waking it, and says whether it was in this list. */
  remove(core: FutureCore<Data>): boolean {
    if (core.list !== this) return false;
    const { previous, next } = core;
    if (previous === undefined) this.head = next;
    else previous.next = next;
    if (next === undefined) this.tail = previous;
    else next.previous = previous;
    core.list = core.previous = core.next = undefined;
    this.count--;
    return true;
  }

  /** Takes out the oldest waiter, marks it ready and wakes it. Gives false if there was none. */
  resolveOne(): boolean {
    const core = this.pop();
    if (core === undefined) return false;
    core.wakeAndMarkReady();
    return true;
  }

  /** Resolves every waiter, oldest first. */
  resolveAll(): void {
    while (this.resolveOne());
  }

  private link(
    core: FutureCore<Data>,
    previous: FutureCore<Data> | undefined,
    next: FutureCore<Data> | undefined,
  ): void {
    if (core.list !== undefined) {
      throw new UsageError("This FutureCore is in a list already. Call unlist() on it first.");
    }
    core.list = this;
    core.previous = previous;
    core.next = next;
    if (previous === undefined) this.head = core;
    else previous.next = core;
    if (next === undefined) this.tail = core;
    else next.previous = core;
    this.count++;
  }
}
