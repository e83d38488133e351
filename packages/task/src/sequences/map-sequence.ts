import { checkChoice, checkInteger, checkOptions, discard } from "@pendant/futures";
import { CLOSED, EMPTY, Mutex, type Reservation } from "@pendant/sync";
import { taskOf } from "../task-of.ts";
import { type Scope, scope as nest } from "../scope.ts";
import type { Task, TaskOrPromise } from "../task.ts";
import { checkScope, Feed } from "./feed.ts";
import { type SequenceSource, toInput } from "./input.ts";
import type { TaskSequence } from "./sequence.ts";

/** Settings of `mapSequence`. */
export interface MapSequenceOptions {
  /**
   * Whether results come in the order of the items, which is the default, or as they are finished.
   * In the order of the items, one slow item holds back the `limit - 1` items behind it.
   */
  readonly order?: "input" | "completion";
  /** The name of its task in dumps and errors. */
  readonly name?: string;
}

/** Puts results into room that was reserved before their work began, so that none ever waits. */
class ResultBuffer<T> {
  readonly room: Reservation<T>[] = [];
  /** Results that are ahead of their turn. */
  private readonly early = new Map<number, T>();
  private turn = 0;

  put(result: T): void {
    if (!this.room.pop()!.commit(result)) discard(result);
  }

  putInOrder(index: number, result: T): void {
    const { early } = this;
    if (index !== this.turn) return void early.set(index, result);
    this.put(result);
    while (early.has(++this.turn)) {
      this.put(early.get(this.turn)!);
      early.delete(this.turn);
    }
  }

  discardEarly(): void {
    for (const result of this.early.values()) discard(result);
    this.early.clear();
  }
}

/**
 * Runs `fn` on each item of `source`, and returns a sequence of the results. It is the streaming
 * form of `mapConcurrent`. At most `limit` items are running or waiting to be received, and the
 * source is read only when there is room, so memory stays constant however long the source is.
 *
 * The first failure cancels the items under way. The results that were ready and in turn come
 * first, and then the failure. To go on past failures, wrap the work in `attempt`. Otherwise it
 * ends and fails as `produce` does. It closes its source.
 *
 * Cancel safety: a cancelled receive takes nothing. Results that are never received, and items that
 * are never given to `fn`, are disposed if they are Pendant's resources.
 * @throws {UsageError} if the scope has closed, the source is not iterable, or `limit` is neither a
 * whole number above 0 nor `Infinity`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { mapSequence, Scope, sleep } from "@pendant/task";
 *
 * await using s = new Scope();
 * const replies = mapSequence(s, [1, 2, 3], 2, async (unit) => {
 *   await sleep(1);
 *   return `unit ${unit} is up`;
 * });
 * assert.equal(await replies.receive(), "unit 1 is up");
 * ```
 */
export function mapSequence<Item, T>(
  scope: Scope,
  source: SequenceSource<Item>,
  limit: number,
  fn: (item: Item, index: number) => TaskOrPromise<T>,
  options: MapSequenceOptions = {},
): TaskSequence<T> {
  const { order = "input", name = "mapSequence" } = options;
  checkScope("mapSequence", scope);
  checkOptions(options, ["order", "name"], "mapSequence");
  checkChoice(order, "The order", ["input", "completion"]);
  const input = toInput(source);
  const feed = new Feed<T>(
    Math.min(checkInteger(limit, "The limit", 1, Infinity), Number.MAX_SAFE_INTEGER),
  );
  const results = new ResultBuffer<T>();
  const sourceLock = new Mutex();
  let lanes = 0, idleLanes = 0, taken = 0;

  function* waitForItem(): Task<Item | typeof CLOSED> {
    using _ = yield* sourceLock.lock();
    return yield* input.next();
  }

  // Each lane takes one item after another, which costs far less than a task for each.
  function* lane(s: Scope): Task<void> {
    for (let room; (room = yield* feed.sender.reserve()) !== undefined; idleLanes++) {
      let item = input.tryNext();
      if (item === EMPTY) item = yield* waitForItem();
      if (item === CLOSED) return room.cancel();
      const index = taken++;
      results.room.push(room);
      if (--idleLanes === 0 && lanes < limit) addLane(s);
      const result = feed.own(yield* taskOf(fn, item as Item, index));
      if (order === "input") results.putInOrder(index, result);
      else results.put(result);
    }
  }

  function addLane(s: Scope): void {
    lanes++;
    idleLanes++;
    s.spawn(lane(s));
  }

  function* body(s: Scope): Task<void> {
    s.defer(() => input.close());
    s.defer(() => results.discardEarly());
    addLane(s);
    yield* s.join();
  }

  return feed.start(scope, { name, run: () => nest(body), release: () => input.drop() });
}
