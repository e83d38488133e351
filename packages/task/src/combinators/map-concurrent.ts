import { bundle, checkInteger, openingStamp, PENDING, ready } from "@pendant/futures";
import { pace, passOn } from "@pendant/futures/driver";
import { type Supervisor, TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import { taskOf } from "../task-of.ts";
import { type AwaitableTask, isPromise, kindOf, type Task, type TaskOrPromise } from "../task.ts";

type Transform<Item, T> = (item: Item, index: number) => TaskOrPromise<T>;

/** Items that never wait must still leave room for other tasks. */
const ITEMS_PER_WAIT = 16;

/** Up to `limit` children each take one item after another, which is cheaper than a child per item. */
class MapConcurrent<Item, T> implements Supervisor {
  readonly node: TaskNode<T[]> = new TaskNode(undefined, this);
  private readonly items: Iterable<Item>;
  private readonly transform: Transform<Item, T>;
  private readonly results: (T | undefined)[] = [];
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
    const { node, transform } = this;
    const isGenerator = kindOf(transform) === "GeneratorFunction";
    const work = isGenerator ? this.generatorLane(-1) : () => this.startLane(lane);
    const lane: TaskNode = new TaskNode(work).attach(node, Role.Spawned);
    this.spareLanes--;
    lane.label = undefined;
    lane.runLater();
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

  private put(index: number, result: T): void {
    this.results[index] = result;
    this.unfinished--;
    if (typeof result === "object") passOn(result, openingStamp(), this.node.id);
  }

  /** A lane takes the form of its first result. */
  private startLane(lane: TaskNode): TaskOrPromise<void> {
    const index = this.take(true), { transform } = this;
    if (index < 0) return ready();
    const first = transform(this.item, index);
    return isPromise(first) ? this.asyncLane(lane, index, first) : this.generatorLane(index, first);
  }

  private *generatorLane(index: number, first?: Task<T>): Task<void> {
    const { transform, node } = this;
    for (index = first ? index : this.take(true); index >= 0; index = this.take(false)) {
      const task = first ?? taskOf(transform, this.item, index);
      first = undefined;
      this.put(index, yield* task);
      if (index % ITEMS_PER_WAIT === 0 && node.cancellation === undefined) yield* ready();
    }
  }

  private async asyncLane(lane: TaskNode, index: number, result: TaskOrPromise<T>): Promise<void> {
    for (const { transform } = this;; result = transform(this.item, index)) {
      this.put(index, await (isPromise(result) ? result : new TaskNode<T>(result)));
      if (lane.cancellation !== undefined) return;
      // Each call is over, as that of a task of its own would be.
      lane.endCall(false);
      lane.controller = undefined;
      if (pace.spend(1)) await ready();
      if ((index = this.take(false)) < 0) return;
    }
  }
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
 * import { mapConcurrent, run, sleep } from "@pendant/task";
 * await run(mapConcurrent([3, 1, 2], 2, (ms) => sleep(ms)));
 * ```
 */
export function mapConcurrent<Item, T>(
  items: Iterable<Item>,
  limit: number,
  fn: (item: Item, index: number) => TaskOrPromise<T>,
): AwaitableTask<T[]> {
  return new MapConcurrent(items, limit, fn).node;
}
