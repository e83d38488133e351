import { checkOptions } from "@pendant/futures";
import { CLOSED } from "@pendant/sync";
import { type Scope, scope as nest } from "../scope.ts";
import type { Task } from "../task.ts";
import { checkScope, Feed } from "./feed.ts";
import { forward, type Input, type SequenceSource, toInput } from "./input.ts";
import type { SequenceOptions, TaskSequence } from "./sequence.ts";
import { withRelease } from "./with-release.ts";

/** The items that a source of type `S` gives. */
type ItemOf<S> = S extends SequenceSource<infer T> ? T : never;

/**
 * Returns a sequence of the items of many sources, in the order in which they come. It ends when
 * all of the sources have. `sources` is an array, or is itself a sequence, such as a server's
 * connections. Each source is read at most one item ahead, and no new source is taken while the
 * receiver lags.
 *
 * The first failure stops the other sources, and is thrown once they have stopped. Otherwise it
 * ends and fails as `produce` does. It closes its sources, so pass a `clone()` of a receiver that
 * you want to keep.
 *
 * Cancel safety: a cancelled receive takes nothing. Items that were read ahead and are never
 * received are disposed if they are Pendant's resources.
 * @throws {UsageError} as `produce` does, or if a source is not iterable.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { channel } from "@pendant/sync";
 * import { merge, Scope } from "@pendant/task";
 *
 * await using s = new Scope();
 * const door = channel<string>(8), smoke = channel<string>(8);
 * const alarms = merge(s, [door.receiver, smoke.receiver]);
 * await smoke.sender.send("smoke in the galley");
 * assert.equal(await alarms.receive(), "smoke in the galley");
 * ```
 */
export function merge<S extends SequenceSource<unknown>>(
  scope: Scope,
  sources: SequenceSource<S>,
  options: SequenceOptions = {},
): TaskSequence<ItemOf<S>> {
  checkScope("merge", scope);
  checkOptions(options, ["capacity", "name"], "merge");
  const feed = new Feed<unknown>(options.capacity ?? 1);
  const isFixed = Array.isArray(sources);
  const inputs: Input<unknown>[] = isFixed ? sources.map(toInput) : [toInput(sources)];
  function* body(s: Scope): Task<void> {
    if (!isFixed) return yield* admit(s, inputs[0] as Input<S>, feed);
    for (const input of inputs) pump(s, input, feed);
  }
  return feed.start(scope, {
    name: options.name ?? "merge",
    run: () => nest(body),
    release: () => inputs.forEach((input) => input.drop()),
  }) as TaskSequence<ItemOf<S>>;
}

function* admit<T>(s: Scope, sources: Input<SequenceSource<T>>, feed: Feed<T>): Task<void> {
  s.defer(() => sources.close());
  for (let source; (source = yield* sources.next()) !== CLOSED;) {
    pump(s, toInput(source), feed);
    // Queueing behind the sources that wait for room keeps their number from growing without end.
    (yield* feed.sender.reserve())?.cancel();
  }
}

function pump<T>(s: Scope, input: Input<T>, feed: Feed<T>): void {
  const work = withRelease(() => forward(input, feed), () => input.drop());
  s.spawn(work, { name: "source" });
}
