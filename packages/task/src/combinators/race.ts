import { PENDING, UsageError } from "@pendant/futures";
import { disposablesIn } from "@pendant/futures/driver";
import { disposal } from "../runtime/cleanup.ts";
import type { Fiber } from "../runtime/fiber.ts";
import type { OutputOf, Task, Work } from "../task.ts";
import { Collector } from "./collector.ts";

class Race<T> extends Collector<T> {
  /** The losers are meant to be cut short, so only an error can take a win away. */
  override get hasValue(): boolean {
    return this.value !== PENDING && this.errors === undefined;
  }

  protected override childEnded(child: Fiber): void {
    if (!child.hasSucceeded) return super.childEnded(child);
    if (this.value === PENDING) {
      this.value = child.result;
      this.cancelChildren();
    } else if (child.result !== this.value) {
      for (const resource of disposablesIn(child.result)) this.defer(disposal(resource));
    }
  }

  protected override joined(): void {
    if (this.children.length > 0 || this.errors !== undefined) return;
    this.errors = [new UsageError("race and any need at least one task.")];
  }
}

class Any<T> extends Race<T> {
  private readonly failures: unknown[] = [];

  protected override childEnded(child: Fiber): void {
    if (child.hasFailed && !child.isCancelRequested) this.failures.push(child.result);
    else super.childEnded(child);
  }

  protected override joined(): void {
    const { failures, children } = this;
    if (failures.length === 0 || failures.length < children.length) return super.joined();
    (this.errors ??= []).push(new AggregateError(failures, `All ${failures.length} tasks failed`));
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
