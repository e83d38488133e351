import { boxed } from "./boxed.ts";
import type { Context } from "./context.ts";
import { Future } from "./future.ts";
import { isPending, PENDING, type Poll, type Pollable } from "./poll.ts";

class Mapped<T, U> extends Future<U> {
  declare private readonly child: Future<T>;
  declare private readonly transform: (value: T) => U;

  constructor(child: Future<T>, transform: (value: T) => U) {
    super();
    this.child = child;
    this.transform = transform;
  }

  protected poll(cx: Context): Poll<U> {
    const value = this.child.pend(cx);
    return isPending(value) ? PENDING : this.transform(value);
  }

  override prepareGiveBack(): void {
    this.child.prepareGiveBack();
  }

  override giveBack(): boolean {
    return this.child.giveBack();
  }

  protected override abandon(): void {
    this.child.drop();
  }
}

/**
 * Gives `transform` of the future's value. Cancel safety: that of `future`, which it owns.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { map, ValueProvider } from "@pendant/futures";
 *
 * const replies = new ValueProvider<string>();
 * const temperature = map(replies.get(), Number);
 * replies.resolve("21.5");
 * assert.equal(await temperature, 21.5);
 * ```
 */
export function map<T, U>(future: Pollable<T>, transform: (value: T) => U): Future<U> {
  return new Mapped(boxed(future), transform);
}
