import { ready, UsageError } from "@pendant/futures";
import { bundle } from "@pendant/futures/driver";
import { SPAWNED } from "../runtime/fiber.ts";
import { Nested } from "../runtime/nested.ts";
import { type Task, toTask } from "../task.ts";

/**
 * Gives `limit` back if it can bound concurrent work.
 * @throws {UsageError} unless it is a whole number above zero, or `Infinity`.
 */
export function checkLimit(limit: number): number {
  if (limit === Infinity || (Number.isInteger(limit) && limit > 0)) return limit;
  throw new UsageError(`The limit must be a whole number above 0, or Infinity, not ${limit}.`);
}

/** Up to `limit` children each take one item after another, which is cheaper than a child per item. */
class MapConcurrent<Item, T> extends Nested<T[]> {
  private readonly items: Iterable<Item>;
  private readonly transform: (item: Item, index: number) => Task<T>;
  private readonly results: (T | undefined)[] = [];
  private spareLanes: number;
  private iterator: Iterator<Item> | undefined = undefined;
  private unfinished = 0;
  private isExhausted = false;

  constructor(items: Iterable<Item>, limit: number, fn: (item: Item, index: number) => Task<T>) {
    super();
    this.items = items;
    this.spareLanes = checkLimit(limit);
    this.transform = fn;
  }

  /** A lane that was cancelled between items has lost nothing. */
  override get hasValue(): boolean {
    const { items, results } = this;
    const hasTakenAll = this.isExhausted ||
      (Array.isArray(items) && items.length === results.length);
    return hasTakenAll && this.unfinished === 0 && this.errors === undefined;
  }

  protected begin(): void {
    this.iterator = this.items[Symbol.iterator]();
    this.addLane();
    this.seal();
  }

  protected override joined(): void {
    this.value = bundle(this.results);
    const iterator = this.iterator;
    if (!this.isExhausted) this.defer(() => void iterator?.return?.());
  }

  protected dropInputs(): void {}

  private addLane(): void {
    this.spareLanes--;
    this.spawn(this.lane(), SPAWNED);
  }

  private *lane(): Task<void> {
    const { results, transform } = this;
    for (let isFirst = true; !this.isExhausted && !this.isStopping; isFirst = false) {
      const next = this.iterator!.next();
      if (next.done) {
        this.isExhausted = true;
        return;
      }
      if (isFirst && this.spareLanes > 0) this.addLane();
      const index = results.push(undefined) - 1;
      this.unfinished++;
      results[index] = yield* toTask(transform(next.value, index));
      this.unfinished--;
      // Items that never wait must still leave room for other tasks.
      if (index % 16 === 15 && !this.isStopping) yield* ready();
    }
  }
}

/**
 * Runs `fn` on each item, at most `limit` at a time, and gives the results in the items' order.
 * Items are pulled only as there is room. After a failure no new one starts, those running are
 * cancelled and waited for, and the iterator is closed.
 *
 * Cancel safety: as for `all`.
 * @throws {UsageError} unless `limit` is a whole number above zero, or `Infinity`.
 */
export function mapConcurrent<Item, T>(
  items: Iterable<Item>,
  limit: number,
  fn: (item: Item, index: number) => Task<T>,
): Task<T[]> {
  return new MapConcurrent(items, limit, fn);
}
