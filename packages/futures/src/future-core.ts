import type { Context } from "./context.ts";
import type { FutureList } from "./future-list.ts";
import { type Reason, Waker } from "./waker.ts";

/**
 * The waiting part of a leaf future: a waker, a ready flag and a place in one `FutureList`.
 *
 * If the source wakes one waiter for each item, the future's `abandon` must check `isReady` and
 * resolve another waiter. Otherwise the next one sleeps on while an item is there for it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { boxed, FutureCore, FutureList, PENDING } from "@pendant/futures";
 *
 * const waiters = new FutureList();
 *
 * function nextPress() {
 *   const core = new FutureCore(undefined);
 *   waiters.push(core);
 *   return boxed({
 *     pend: (cx) => core.pollReady(cx, "a button press") ? "pressed" : PENDING,
 *     drop: () => core.reset(),
 *   });
 * }
 *
 * setTimeout(() => waiters.resolveAll());
 * assert.equal(await nextPress(), "pressed");
 * ```
 */
export class FutureCore<Data = void> extends Waker {
  /** Whatever the future and its provider need to tell each other. */
  declare data: Data;
  /** Whether the provider has promised that the next poll will finish. */
  declare isReady: boolean;
  /** The list that holds this core, if any. Only `FutureList` writes it and the two links. */
  declare list: FutureList<Data> | undefined;
  /** The core ahead of this one in its list. */
  declare previous: FutureCore<Data> | undefined;
  /** The core behind this one in its list. */
  declare next: FutureCore<Data> | undefined;

  /** Makes an unlisted core that carries `data`. */
  constructor(data: Data) {
    super();
    this.data = data;
    this.isReady = false;
    this.list = undefined;
    this.previous = undefined;
    this.next = undefined;
  }

  /** Gives true once the core is ready. Until then it stores the polling task. */
  pollReady(cx: Context, reason: Reason): boolean {
    if (this.isReady) return true;
    this.store(cx, reason);
    return false;
  }

  /** Wakes the task, and promises that its next poll will finish. */
  wakeAndMarkReady(): void {
    this.isReady = true;
    this.wake();
  }

  /** Leaves the list, in constant time. */
  unlist(): void {
    this.list?.remove(this);
  }

  /** Leaves the list, empties the waker and clears the ready flag. */
  reset(): void {
    this.unlist();
    this.clear();
    this.isReady = false;
  }
}
