import type { Context } from "./context.ts";
import { UsageError } from "./errors.ts";
import { Future } from "./future.ts";
import { isPending, type Poll, type Pollable } from "./poll.ts";

class Boxed<T> extends Future<T> {
  private inner: Pollable<T> | undefined;

  constructor(inner: Pollable<T>) {
    super();
    this.inner = inner;
  }

  protected poll(cx: Context): Poll<T> {
    const value = this.inner!.pend(cx);
    if (!isPending(value)) this.inner = undefined;
    return value;
  }

  protected override abandon(): void {
    const inner = this.inner!;
    this.inner = undefined;
    inner.drop?.();
  }
}

/**
 * Makes any pollable a full future, which owns it. A future is given back as it is.
 * @throws {UsageError} if given a task, a promise or anything else with no `pend`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { boxed, PENDING, sleep } from "@pendant/futures";
 *
 * const warmUp = sleep(5);
 * const reading = boxed({
 *   pend: (cx) => warmUp.pend(cx) === PENDING ? PENDING : 21.5,
 *   drop: () => warmUp.drop(),
 * });
 * assert.equal(await reading, 21.5);
 * ```
 */
export function boxed<T>(pollable: Pollable<T>): Future<T> {
  if (pollable instanceof Future) return pollable;
  if (typeof pollable?.pend === "function") return new Boxed(pollable);
  throw new UsageError(
    "Expected a future, which can be dropped at once. For tasks, use withTimeout, race or all " +
      "from @pendant/task; for a promise, fromPromise.",
  );
}
