import { PENDING, UsageError } from "@pendant/futures";
import { disposablesIn } from "@pendant/futures/driver";
import { disposal } from "../runtime/cleanup.ts";
import type { Fiber } from "../runtime/fiber.ts";
import type { Group } from "../runtime/group.ts";
import type { OutputOf, Task, Work } from "../task.ts";
import { Collector } from "./collector.ts";

class Race<T> extends Collector<T> {
  override childEnded(group: Group, child: Fiber): void {
    if (!child.hasSucceeded) return super.childEnded(group, child);
    if (group.value === PENDING) {
      group.value = child.result;
      group.cancelChildren();
    } else if (child.result !== group.value && this.owns(child)) {
      for (const resource of disposablesIn(child.result)) group.defer(disposal(resource));
    }
  }

  override joined(group: Group): void {
    // The losers are meant to be cut short, so only an error can take a win away.
    group.wasCutShort = false;
    if (this.children.length > 0 || group.errors !== undefined) return;
    group.errors = [new UsageError("race and any need at least one task.")];
  }
}

class Any<T> extends Race<T> {
  private readonly failures: unknown[] = [];

  override childEnded(group: Group, child: Fiber): void {
    if (child.hasFailed && !child.isCancelRequested) this.failures.push(child.result);
    else super.childEnded(group, child);
  }

  override joined(group: Group): void {
    const { failures, children } = this;
    if (failures.length === 0 || failures.length < children.length) return super.joined(group);
    (group.errors ??= []).push(new AggregateError(failures, `All ${failures.length} tasks failed`));
  }
}

/**
 * Runs every input at once, and ends as the first to finish does. The losers are cancelled and
 * waited for; an error in their cleanup fails the race.
 *
 * Cancel safety: a value that a loser still gives is disposed if it is disposable.
 */
export function race<W extends Work<unknown>>(inputs: Iterable<W>): Task<OutputOf<W>> {
  return new Race(inputs);
}

/**
 * Like `race`, but gives the first success. If every input fails, it throws an `AggregateError`
 * of their errors, in the order they came.
 */
export function any<W extends Work<unknown>>(inputs: Iterable<W>): Task<OutputOf<W>> {
  return new Any(inputs);
}
