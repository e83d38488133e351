import { bundle, checkInteger, PENDING, ready } from "@pendant/futures";
import { pace, passOn } from "@pendant/futures/driver";
import { outsideAsyncTask } from "../runtime/async-context.ts";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import { taskOf } from "../task-of.ts";
import {
  type AwaitableTask,
  isPromise,
  isTask,
  kindOf,
  type Task,
  type TaskOrPromise,
} from "../task.ts";

type Transform<Item, T> = (item: Item, index: number) => TaskOrPromise<T>;

/** Items that never wait must still leave room for other tasks. */
const ITEMS_PER_WAIT = 16;

/** Up to `limit` children each take one item after another, which is cheaper than a child per item. */
class MapConcurrent<Item, T> implements Supervisor {
  readonly node: TaskNode<T[]> = new TaskNode(undefined, this);
  private readonly items: Iterable<Item>;
  private readonly transform: Transform<Item, T>;
  private readonly results: (T | undefined)[] = [];
  private readonly lanes: Supervisor = { begin: (lane) => this.beginLane(lane) };
  private spareLanes: number;
  private iterator: Iterator<Item> | undefined = undefined;
  /** The item that `take` has just given. */
  private item!: Item;
  private unfinished = 0;
  private isExhausted = false;

  constructor(items: Iterable<Item>, limit: number, fn: Transform<Item, T>) {
    this.items = items;
    this.spareLanes = checkInteger(limit, "The limit", 1, Infinity);
    this.transform = fn;
  }

  begin(node: TaskNode): void {
    this.iterator = this.items[Symbol.iterator]();
    this.addLane();
    node.endBody(PENDING);
  }

  joined(node: TaskNode): void {
    const { items, results, iterator } = this;
    const hasTakenAll = this.isExhausted ||
      (Array.isArray(items) && items.length === results.length);
    // A lane that was cancelled between items has lost nothing.
    node.wasCutShort = !hasTakenAll || this.unfinished > 0;
    node.value = bundle(results, results);
    if (!this.isExhausted) node.defer(() => void iterator?.return?.());
  }

  private addLane(): void {
    this.spareLanes--;
    new TaskNode(undefined, this.lanes).attach(this.node, Role.Spawned).runLater();
  }

  /** Gives the index of the next item, or -1. The first that a lane takes calls for another lane. */
  private take(isFirst: boolean): number {
    if (this.isExhausted || this.node.cancellation !== undefined) return -1;
    const next = this.iterator!.next();
    if ((this.isExhausted = next.done === true)) return -1;
    if (isFirst && this.spareLanes > 0) this.addLane();
    this.item = next.value;
    this.unfinished++;
    return this.results.push(undefined) - 1;
  }

  private put(lane: TaskNode, index: number, result: T): void {
    this.results[index] = result;
    this.unfinished--;
    if (typeof result === "object") passOn(result, lane.id, this.node.id);
  }

  /** A lane takes the form of its first result. */
  private beginLane(lane: TaskNode): void {
    const index = this.take(true), { transform } = this;
    if (index < 0) return lane.endBody(undefined);
    if (kindOf(transform) === "GeneratorFunction") {
      return lane.run(this.generatorLane(lane, index, taskOf(transform, this.item, index)));
    }
    const first = lane.callFunction((item) => transform(item, index), this.item);
    if (isPromise(first)) return lane.endWith(this.asyncLane(lane, index, first));
    const task = new TaskNode<T>(isTask(first) ? first : () => first);
    // The signal that the call has taken belongs to its item.
    [task.controller, lane.controller] = [lane.controller, undefined];
    lane.run(this.generatorLane(lane, index, task));
  }

  private *generatorLane(lane: TaskNode, index: number, task: Task<T>): Task<void> {
    for (const { transform, node } = this;; task = taskOf(transform, this.item, index)) {
      this.put(lane, index, yield* task);
      if (index % ITEMS_PER_WAIT === 0 && node.cancellation === undefined) yield* ready();
      if ((index = this.take(false)) < 0) return;
    }
  }

  /** It runs outside the calls that it makes, so that each has a context of its own. */
  private async asyncLane(lane: TaskNode, index: number, result: unknown): Promise<void> {
    for (;; result = lane.callFunction(this.callForPromise, index)) {
      this.put(lane, index, await result as T);
      if (pace.spend(1)) await outsideAsyncTask(() => ready().then());
      if (lane.cancellation !== undefined || (index = this.take(false)) < 0) return;
      lane.endCall();
      lane.controller = undefined;
    }
  }

  private readonly callForPromise = (index: number): PromiseLike<unknown> => {
    const { transform } = this, result = transform(this.item, index);
    return isPromise(result) ? result : Promise.resolve(new TaskNode(() => result));
  };
}

/**
 * Runs `fn` on each item, at most `limit` at a time, and gives the results in the items' order.
 * Items are pulled only as there is room. After a failure no new one starts, those running are
 * cancelled and waited for, and the iterator is closed.
 *
 * Cancel safety: unless all succeed, those of Pendant's resources that `fn` gave are disposed.
 * @throws {UsageError} unless `limit` is a whole number above zero, or `Infinity`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { mapConcurrent, sleep } from "@pendant/task";
 *
 * const replies = await mapConcurrent([1, 2, 3], 2, async (unit) => {
 *   await sleep(1);
 *   return `unit ${unit} is up`;
 * });
 * assert.deepEqual(replies, ["unit 1 is up", "unit 2 is up", "unit 3 is up"]);
 * ```
 */
export function mapConcurrent<Item, T>(
  items: Iterable<Item>,
  limit: number,
  fn: (item: Item, index: number) => TaskOrPromise<T>,
): AwaitableTask<T[]> {
  return new MapConcurrent(items, limit, fn).node;
}
