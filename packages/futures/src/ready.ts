import { Future } from "./future.ts";

class Ready<T> extends Future<T> {
  declare private readonly value: T;

  constructor(value: T) {
    super();
    this.value = value;
  }

  protected poll(): T {
    return this.value;
  }
}

class Failed extends Future<never> {
  private readonly error: unknown;

  constructor(error: unknown) {
    super();
    this.error = error;
  }

  protected poll(): never {
    throw this.error;
  }
}

/**
 * A future that finishes on its first poll.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Future, ready, sleep } from "@pendant/futures";
 *
 * function warmUp(isWarm: boolean): Future<void> {
 *   return isWarm ? ready() : sleep(60_000);
 * }
 *
 * await warmUp(true);
 * assert.equal(await ready("cached"), "cached");
 * ```
 */
export function ready(): Future<void>;
/** A future that gives `value` on its first poll. */
export function ready<T>(value: T): Future<T>;
export function ready(value?: unknown): Future<unknown> {
  return new Ready(value);
}

/**
 * A future that throws `error` on its first poll.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { failed, type Future, ready } from "@pendant/futures";
 *
 * function readLevel(input: number): Future<number> {
 *   return input < 4 ? ready(512) : failed(new RangeError(`There is no input ${input}`));
 * }
 *
 * await assert.rejects(async () => await readLevel(7), /no input 7/);
 * ```
 */
export function failed(error: unknown): Future<never> {
  return new Failed(error);
}
