import type { Context } from "./context.ts";
import { Future } from "./future.ts";
import { PENDING } from "./poll.ts";
import { Waker } from "./waker.ts";

class Never extends Future<never> {
  declare private readonly waker: Waker;

  constructor() {
    super();
    this.waker = new Waker();
  }

  protected poll(cx: Context): typeof PENDING {
    this.waker.store(cx, "never()");
    return PENDING;
  }

  protected override abandon(): void {
    this.waker.clear();
  }
}

/**
 * A future that waits until it is dropped. It does not keep the process alive.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { never, select, sleep } from "@pendant/futures";
 *
 * // It stands in for a branch that is switched off.
 * const hasWatchdog = false;
 * const event = await select({ watchdog: hasWatchdog ? sleep(1) : never(), done: sleep(5) });
 * assert.equal(event.key, "done");
 * ```
 */
export function never(): Future<never> {
  return new Never();
}
