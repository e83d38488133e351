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
 * Gives the items of many sources in the order they come, and ends when all of them have. The
 * sources are an array, or themselves a sequence, such as a server's connections. Each source is
 * read at most one item ahead, and no new source is taken while the receiver lags.
 *
 * The first failure stops the rest, and is thrown once they have stopped. In all else it ends and
 * fails as `produce` does. It closes its sources: to keep a receiver, give a `clone()`.
 *
 * Cancel safety: a dropped receive takes nothing. Items read ahead and never received are disposed
 * if they are Pendant's resources.
 * @throws {UsageError} as `produce` does, or if a source is not iterable.
 * @example
 * ```ts
 * import { fromIterable, mapSequence, merge, produce, Scope, sleep } from "@pendant/task";
 * await using s = new Scope();
 * const delays = merge(s, [fromIterable(s, [1, 2]), produce<number>(s, (emit) => emit(3))]);
 * for await (const _ of mapSequence(s, delays, 2, (ms) => sleep(ms))) console.log("slept");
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
