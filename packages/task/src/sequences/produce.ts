import { checkOptions, type Future, requireWait, UsageError } from "@pendant/futures";
import { taskOf } from "../task-of.ts";
import type { Scope } from "../scope.ts";
import type { Task, TaskOrPromise } from "../task.ts";
import { Emission } from "./emission.ts";
import { checkScope, Feed } from "./feed.ts";
import { forward, type SequenceSource, toInput } from "./input.ts";
import type { SequenceOptions, TaskSequence } from "./sequence.ts";

/**
 * Waits for room, and adds `item` to the sequence. It gives false if nobody is left to receive it,
 * which only cleanup and shielded code live to see.
 *
 * Cancel safety: it owns the item, and disposes a Pendant resource that did not go in.
 */
export type Emit<T> = (item: T) => Future<boolean>;

/**
 * Runs `producer` in the background of `scope`, and returns a sequence of the items that it emits.
 * `emit` waits for room, so the producer stays at most `capacity` items ahead, besides the one that
 * it is emitting. The sequence ends when the producer returns.
 *
 * Closing the sequence cancels the producer. If the producer fails, the sequence throws that error
 * after its last item. If nobody reads that far, the error goes to the scope instead.
 *
 * Cancel safety: a cancelled receive takes nothing. Items that are never received are disposed if
 * they are Pendant's resources or leases. An async disposal is started, and not waited for.
 * @throws {UsageError} if the scope has closed, or the capacity is not a whole number above 0.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { produce, Scope, sleep } from "@pendant/task";
 *
 * await using s = new Scope();
 * const countdown = produce<number>(s, async (emit) => {
 *   for (let n = 3; n > 0; n--) {
 *     await emit(n);
 *     await sleep(1);
 *   }
 * });
 * assert.deepEqual(await Array.fromAsync(countdown), [3, 2, 1]);
 * ```
 */
export function produce<T>(
  scope: Scope,
  producer: (emit: Emit<T>) => TaskOrPromise<unknown>,
  options: SequenceOptions = {},
): TaskSequence<T> {
  checkScope("produce", scope);
  checkOptions(options, ["capacity", "name"], "produce");
  if (typeof producer !== "function") {
    throw new UsageError("produce needs a function: produce(s, async (emit) => { ... }).");
  }
  const feed = new Feed<T>(options.capacity ?? 1);
  const emit: Emit<T> = (item) => requireWait(new Emission(feed, item), "An emit");
  return feed.start(scope, {
    name: options.name ?? (producer.name || "produce"),
    run: () => taskOf(producer, emit) as Task<void>,
  });
}

/**
 * Returns a sequence of the items of an iterable or async iterable, such as a Node or web stream.
 * It ends and fails as `produce` does, and then closes the source and waits for that.
 *
 * Cancel safety: a cancelled receive takes nothing, so unlike `next()` it can be timed out.
 * @throws {UsageError} as `produce` does, or if `source` is not iterable.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { setInterval } from "node:timers/promises";
 * import { fromIterable, Scope } from "@pendant/task";
 *
 * await using s = new Scope();
 * const ticks = fromIterable(s, (signal) => setInterval(5, "tick", { signal }));
 * assert.equal(await ticks.receive(), "tick");
 * ```
 */
export function fromIterable<T>(
  scope: Scope,
  source: SequenceSource<T>,
  options: SequenceOptions = {},
): TaskSequence<T> {
  checkScope("fromIterable", scope);
  checkOptions(options, ["capacity", "name"], "fromIterable");
  const input = toInput(source);
  const feed = new Feed<T>(options.capacity ?? 1);
  return feed.start(scope, {
    name: options.name ?? "fromIterable",
    run: () => forward(input, feed),
    release: () => input.drop(),
  });
}
