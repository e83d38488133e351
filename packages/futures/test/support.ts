import assert from "node:assert/strict";
import {
  Future,
  map,
  OPENED,
  openingStamp,
  PENDING,
  ready,
  UsageError,
  Waker,
} from "@pendant/futures";

export { CountingContext } from "../../../test-support/counting-context.ts";

/** A leaf future that a test finishes by hand, and that counts what is done to it. */
export class Probe extends Future {
  polls = 0;
  drops = 0;
  waker = new Waker();
  outcome = () => PENDING;

  finish(value) {
    this.outcome = () => value;
    this.waker.wake();
    return this;
  }

  fail(error) {
    this.outcome = () => {
      throw error;
    };
    this.waker.wake();
    return this;
  }

  poll(cx) {
    this.polls++;
    const value = this.outcome();
    if (value === PENDING) this.waker.store(cx, "a probe");
    return value;
  }

  abandon() {
    this.drops++;
    this.waker.clear();
  }
}

/** Stands for one of Pendant's resources, and counts its disposals. */
export class Resource {
  [OPENED] = openingStamp();
  disposals = 0;

  [Symbol.dispose]() {
    this.disposals++;
  }
}

/** A future that hands `resource` over as if its poll had opened it. */
export const opening = (resource) =>
  map(ready(), () => Object.assign(resource, { [OPENED]: openingStamp() }));

/** Asserts that `action` throws a `UsageError` whose message matches. */
export function refuses(action, message) {
  assert.throws(action, (error) => {
    assert.ok(error instanceof UsageError, error);
    assert.match(error.message, message);
    return true;
  });
}

/** Polls a future that must have to wait, and gives it back. */
export function park(future, cx) {
  assert.equal(future.pend(cx), PENDING);
  return future;
}
