import assert from "node:assert/strict";
import { PENDING } from "@pendant/futures";
import { CountingContext } from "../../futures/test/support.ts";

export { CountingContext, refuses, Resource } from "../../futures/test/support.ts";

export const BOOM = new Error("boom");

/** Polls a future once, in a task of its own. */
export function poll(future) {
  return future.pend(new CountingContext());
}

/** A future that has had to wait, in a task of its own. */
export class Waiter {
  cx = new CountingContext();
  wakesSeen = 0;

  constructor(future) {
    this.future = future;
    assert.equal(future.pend(this.cx), PENDING);
  }

  get isWoken() {
    return this.cx.wakes > this.wakesSeen;
  }

  /** Gives the result, which must have been announced by a wake. */
  result() {
    assert.ok(this.isWoken, "the waiter was not woken");
    const value = this.future.pend(this.cx);
    if (value === PENDING) this.wakesSeen = this.cx.wakes;
    return value;
  }

  drop() {
    this.future.drop();
  }
}

/** Starts each future waiting, in order. */
export function waiters(...futures) {
  return futures.map((future) => new Waiter(future));
}

/** Which waiters have been woken, as a pattern such as "x-x". */
export function woken(...waiters) {
  return waiters.map((waiter) => waiter.isWoken ? "x" : "-").join("");
}
