import type { Context } from "./context.ts";
import { cannotGiveBack } from "./errors.ts";
import { Future } from "./future.ts";
import { FutureCore } from "./future-core.ts";
import type { FutureList } from "./future-list.ts";
import { isPending, PENDING, type Poll } from "./poll.ts";

/** Something to wait for, and the list whose waiters are resolved when it may have happened. */
export interface Condition<T, Argument = void> {
  /** Resolve one of them or all, and each checks again. */
  readonly waiters: FutureList;
  /** What a waiter is said to wait for, in dumps and errors. */
  readonly reason: string;
  /** Gives the result, or `PENDING` and has had no effect. `cx` is the waiting task. */
  check(argument: Argument, cx: Context): Poll<T>;
  /** Told that a wait is over and has left the list, however it ended. It may never have begun. */
  left?(argument: Argument, hasResult: boolean): void;
  /** Puts back the item that `check` gave, which nobody will receive. `false` says that it cannot. */
  readonly giveBack?: ((item: T) => void) | false;
}

class WaitUntil<T, Argument> extends Future<T> {
  declare private readonly condition: Condition<T, Argument>;
  declare private readonly argument: Argument;
  declare private core: FutureCore | undefined;
  declare private taken: Poll<T>;

  constructor(condition: Condition<T, Argument>, argument: Argument) {
    super();
    this.condition = condition;
    this.argument = argument;
    this.core = undefined;
    this.taken = PENDING;
  }

  override next(): IteratorResult<typeof PENDING, T> {
    return this.inlineNext();
  }

  protected poll(cx: Context): Poll<T> {
    const { condition, argument } = this;
    const value = this.taken = condition.check(argument, cx);
    if (isPending(value)) {
      const core = this.core ??= new FutureCore(undefined);
      if (core.list === undefined) condition.waiters.push(core);
      core.isReady = false;
      core.store(cx, condition.reason);
    } else {
      this.core?.reset();
      condition.left?.(argument, true);
    }
    return value;
  }

  override prepareGiveBack(): void {
    if (this.condition.giveBack === false) throw cannotGiveBack(this.condition.reason);
  }

  override giveBack(): boolean {
    const { condition, taken } = this;
    if (isPending(taken) || !condition.giveBack) return false;
    this.taken = PENDING;
    condition.giveBack(taken);
    return true;
  }

  protected override abandon(): void {
    const { condition, core } = this;
    if (core?.isReady) condition.waiters.resolveOne();
    core?.reset();
    condition.left?.(this.argument, false);
  }
}

/**
 * Waits until `condition.check` gives a result. It checks at the first poll, and again each time
 * that it is resolved in `condition.waiters`. A condition that takes an item should have a
 * `giveBack`, because `all` and `join` may have to abandon the item.
 *
 * Cancel safety: a dropped wait leaves the list, and passes on a wake that it has not used.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { FutureList, PENDING, waitUntil } from "@pendant/futures";
 *
 * let level = 0;
 * const waiters = new FutureList();
 * function setLevel(value: number): void {
 *   level = value;
 *   waiters.resolveAll();
 * }
 *
 * setTimeout(() => setLevel(40));
 * setTimeout(() => setLevel(95));
 * const check = () => level >= 90 ? level : PENDING;
 * assert.equal(await waitUntil({ waiters, reason: "a full tank", check }), 95);
 * ```
 */
export function waitUntil<T>(condition: Condition<T>): Future<T>;
/** The same, for a condition that depends on an argument. */
export function waitUntil<T, A>(condition: Condition<T, A>, argument: A): Future<T>;
export function waitUntil(
  condition: Condition<unknown, never>,
  argument?: unknown,
): Future<unknown> {
  return new WaitUntil(condition, argument as never);
}
