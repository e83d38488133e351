import { bundle, PENDING, type Result } from "@pendant/futures";
import type { TaskNode } from "../runtime/node.ts";
import { Role } from "../runtime/tree.ts";
import type { AwaitableTask, Input, List, NoPromise, OutputOf, Work } from "../task.ts";
import { Group } from "./group.ts";

class All extends Group {
  protected adopt(child: TaskNode): void {
    child.attach(this.node, Role.Spawned).mustGiveBack = true;
  }

  override begin(node: TaskNode): void {
    super.begin(node);
    node.endBody(PENDING);
  }

  joined(node: TaskNode): void {
    const values = this.children.map((child) => child.hasValue ? child.value : undefined);
    node.value = bundle(values, values);
  }

  giveBack(): boolean {
    return this.children.reduceRight((hasAny, child) => child.giveBack() || hasAny, false);
  }
}

class AllSettled extends All {
  childEnded(): void {}

  override joined(node: TaskNode): void {
    const results = this.children.map((child): Result<unknown> => {
      if (child.hasValue) return bundle({ ok: true, value: child.value }, [child.value]);
      // With no results to carry them, the failures are thrown.
      if (node.cancellation !== undefined) node.failWith(child);
      return { ok: false, error: child.failures && child.error };
    });
    node.value = bundle(results, results);
  }
}

/**
 * Runs every input at once, and gives their values in order. The first failure cancels the rest,
 * which are waited for; further errors are reported with it.
 *
 * Pendant looks for resources inside the arrays and results that it built, and never inside yours.
 * `share(value)`, from `@pendant/futures`, keeps it from disposing one. An item that your own
 * function has received is that function's to deal with.
 *
 * Cancel safety: unless all of them succeed, an item that an input future has taken goes back to
 * where it came from, and those of Pendant's resources that the inputs opened are disposed.
 * @throws {UsageError} if an input takes an item that it could not give back.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { all, sleep } from "@pendant/task";
 *
 * async function measure(sensor: string) {
 *   await sleep(1);
 *   return `${sensor}: 21.5`;
 * }
 * const readings = await all([() => measure("cabin"), () => measure("engine")]);
 * assert.deepEqual(readings, ["cabin: 21.5", "engine: 21.5"]);
 * ```
 */
export function all<const W extends readonly Work<unknown>[]>(
  inputs: W,
): AwaitableTask<{ -readonly [K in keyof W]: OutputOf<W[K]> }>;
/** The same, for any finite iterable. */
export function all<T>(inputs: List<Input<T, NoPromise>>): AwaitableTask<T[]>;
export function all(inputs: Iterable<Work<unknown>>): AwaitableTask<unknown[]> {
  return new All(inputs).node;
}

/**
 * Runs every input at once, and gives each outcome in order. A failure cancels nothing.
 * Cancel safety: as for `all`. After a cancel, the failures of its inputs are thrown.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { allSettled, sleep } from "@pendant/task";
 *
 * async function ping(unit: number) {
 *   await sleep(1);
 *   if (unit === 2) throw new Error("no answer");
 * }
 * const results = await allSettled([1, 2, 3].map((unit) => () => ping(unit)));
 * assert.deepEqual(results.map((result) => result.ok), [true, false, true]);
 * ```
 */
export function allSettled<const W extends readonly Work<unknown>[]>(
  inputs: W,
): AwaitableTask<{ -readonly [K in keyof W]: Result<OutputOf<W[K]>> }>;
/** The same, for any finite iterable. */
export function allSettled<T>(inputs: List<Input<T, NoPromise>>): AwaitableTask<Result<T>[]>;
export function allSettled(inputs: Iterable<Work<unknown>>): AwaitableTask<Result<unknown>[]> {
  return new AllSettled(inputs).node;
}
