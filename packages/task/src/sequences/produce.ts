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
 * Runs `producer` in the background of `scope`, and gives a receiver of what it emits: the task
 * form of an async generator. The sequence ends when the producer returns.
 *
 * Closing the receiver cancels the producer, and the scope joins it. A failure is thrown by the
 * receiver after the last item or, if nobody reads that far, fails the scope.
 *
 * Cancel safety: a dropped receive takes nothing. Pendant resources never received are disposed.
 * @throws {UsageError} if the scope has closed, or the capacity is not a whole number above 0.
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
 * Gives a receiver of the items of an iterable or async iterable, such as a Node or web stream. It
 * ends and fails as `produce` does, and then closes the source and waits for that.
 *
 * Cancel safety: a dropped receive takes nothing, so unlike `next()` it can be timed out.
 * @throws {UsageError} as `produce` does, or if `source` is not iterable.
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
