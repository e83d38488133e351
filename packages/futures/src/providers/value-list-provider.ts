import type { Future } from "../future.ts";
import type { Poll } from "../poll.ts";
import { Provider } from "./provider.ts";

/**
 * Holds any number of futures, each with its own request, and resolves them in any order. A
 * callback gives the value for a request, or `PENDING` to leave it waiting in its place.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { PENDING, ValueListProvider } from "@pendant/futures";
 *
 * using calls = new ValueListProvider<string, { id: number }>();
 * const first = calls.get({ id: 1 });
 * const second = calls.get({ id: 2 });
 *
 * for (const reply of [{ id: 2, body: "two" }, { id: 1, body: "one" }]) {
 *   calls.resolveFirstMatching(({ id }) => id === reply.id ? reply.body : PENDING);
 * }
 * assert.deepEqual([await first, await second], ["one", "two"]);
 * ```
 */
export class ValueListProvider<T, Request = void> extends Provider<T, Request> {
  /**
   * Gives a future for `request`. It waits from this call, not from its first poll, and throws
   * `ProviderDisposedError` if the provider is disposed first.
   *
   * Cancel safety: dropping it withdraws the request. A value that it was given and never
   * delivered is lost. A resource that a callback opened for it is disposed.
   */
  get(request: Request): Future<T> {
    return this.enlist(request);
  }

  /** Resolves the oldest future. Gives false, and keeps nothing, if there is none. */
  resolveFirst(value: T): boolean {
    return this.resolveOldest(value);
  }

  /** Resolves the oldest future that `answer` accepts, and says whether there was one. */
  resolveFirstMatching(answer: (request: Request) => Poll<T>): boolean {
    return this.resolveMatching(answer, 1) === 1;
  }

  /** Resolves every future that `answer` accepts, oldest first, and gives how many. */
  resolveAllMatching(answer: (request: Request) => Poll<T>): number {
    return this.resolveMatching(answer, Infinity);
  }

  /** Resolves every future with the value that `answer` gives for it, and gives how many. */
  resolveAll(answer: (request: Request) => T): number {
    return this.resolveMatching(answer, Infinity);
  }
}
