import { discard } from "@pendant/futures/driver";
import type { Steps } from "../task.ts";
import { Alarm } from "./alarm.ts";
import { dropWait, listChain } from "./chain.ts";
import type { Fiber } from "./fiber.ts";
import { overdue } from "./inspect.ts";

const alreadyDone = (): IteratorResult<never> => ({ done: true, value: undefined });

/** Takes a cancelled task's generators apart, innermost first, running the cleanup of each. */
export class Unwinding {
  /** What the cleanup threw. It is collected, so that no `catch` further out can resume the task. */
  errors: unknown[] | undefined;
  private readonly fiber: Fiber;
  private readonly chain: Steps[];
  private isInCleanup = false;
  private alarm: Alarm | undefined = undefined;
  private isStuck = false;

  /** Drops the task's present wait. No cleanup runs until `advance`. */
  constructor(fiber: Fiber, root: Steps, errors: unknown[] | undefined) {
    this.fiber = fiber;
    this.errors = errors;
    try {
      this.chain = listChain(root);
    } catch (error) {
      this.chain = [];
      this.collect(error);
      this.guard(dropWait, root);
      return;
    }
    this.guard(close, this.chain.pop()!);
  }

  /** Runs cleanup until it must wait, and gives true when there is none left. */
  advance(): boolean {
    const { chain, fiber } = this;
    while (chain.length > 0) {
      const steps = chain[chain.length - 1];
      try {
        if (this.isStuck) {
          if (fiber.nested?.isClosed === false) return false;
          this.abandon(steps);
        } else if (!fiber.vet(steps, this.isInCleanup ? steps.next() : steps.return!()).done) {
          this.isInCleanup = true;
          this.alarm ??= new Alarm(fiber.clock, fiber.env.grace, () => this.giveUp());
          return false;
        }
      } catch (error) {
        this.collect(error);
      }
      chain.pop();
      this.isInCleanup = false;
    }
    this.alarm?.cancel();
    return true;
  }

  private giveUp(): void {
    this.collect(overdue(this.fiber, "cleaning up"));
    this.isStuck = true;
    // The callers of the stuck generator get a grace period of their own.
    this.alarm = undefined;
    const nested = this.fiber.nested;
    nested?.supervisor.graceEnded(nested);
    this.fiber.wake();
  }

  private abandon(steps: Steps): void {
    this.isStuck = false;
    const nested = this.fiber.nested;
    this.fiber.nested = undefined;
    nested?.errors?.forEach((error) => this.collect(error));
    discard(nested?.value);
    // The caller's `return()` is passed down to this generator, and must not resume it.
    steps.return = alreadyDone;
    dropWait(steps);
  }

  private guard(action: (steps: Steps) => void, steps: Steps): void {
    try {
      action(steps);
    } catch (error) {
      this.collect(error);
    }
  }

  private collect(error: unknown): void {
    (this.errors ??= []).push(error);
  }
}

function close(steps: Steps): void {
  steps.return!();
}
