import { discard, type Timer } from "@pendant/futures";
import { ambient } from "@pendant/futures/driver";
import type { Steps } from "../task.ts";
import { startGraceTimer } from "./grace-timer.ts";
import { dropWait, findWait, type Frame } from "./chain.ts";
import type { Fiber } from "./fiber.ts";
import { overdue } from "./inspect.ts";

/** Each `return()` cuts one waiting `finally` short. A generator that swallows them never ends. */
const MAX_CUTS = 8;

const alreadyDone = (): IteratorResult<never> => ({ value: undefined, done: true });

/** Takes a cancelled task's generators apart, innermost first, running the cleanup of each. */
export class Unwinding {
  /** What the cleanup threw. It is collected, so that no `catch` further out can resume the task. */
  declare errors: unknown[] | undefined;
  declare private readonly fiber: Fiber;
  declare private frame: Frame | undefined;
  declare private isInCleanup: boolean;
  declare private graceTimer: Timer | undefined;
  declare private isStuck: boolean;

  constructor(fiber: Fiber, errors: unknown[] | undefined) {
    this.errors = errors;
    this.fiber = fiber;
    this.frame = undefined;
    this.isInCleanup = false;
    this.graceTimer = undefined;
    this.isStuck = false;
  }

  /** Drops the task's present wait. No cleanup runs until `advance`. */
  dropWait(root: Steps): void {
    let wait: Frame | undefined;
    try {
      wait = findWait(root);
      this.frame = wait.caller;
      wait.steps.return!();
    } catch (error) {
      this.collect(error);
      if (wait === undefined) dropWait(root);
    }
  }

  /** Runs cleanup until it must wait, and gives true when there is none left. */
  advance(): boolean {
    const { fiber } = this;
    for (; this.frame !== undefined; this.frame = this.frame.caller) {
      const { steps } = this.frame;
      try {
        if (this.isStuck) {
          if (fiber.nested?.isClosed === false) return false;
          this.abandon(steps);
        } else if (
          !fiber.checkSuspension(steps, this.isInCleanup ? steps.next() : steps.return!()).done
        ) {
          this.isInCleanup = true;
          this.graceTimer ??= startGraceTimer(fiber.clock, fiber.env.grace, this.giveUp.bind(this));
          return false;
        }
      } catch (error) {
        this.collect(error);
      }
      this.isInCleanup = false;
    }
    this.graceTimer?.cancel();
    return true;
  }

  private giveUp(): void {
    this.collect(overdue(this.fiber, "cleaning up"));
    this.isStuck = true;
    // The callers of the stuck generator get a grace period of their own.
    this.graceTimer = undefined;
    const nested = this.fiber.nested;
    nested?.supervisor.graceEnded(nested);
    this.fiber.wake();
  }

  private abandon(steps: Steps): void {
    this.isStuck = false;
    const nested = this.fiber.nested;
    this.fiber.nested = undefined;
    nested?.errors?.forEach((error) => this.collect(error));
    discard(nested?.value, nested?.since);
    // Cleanup that needs no wait still runs, so that a lock is not held for ever.
    const { fuel } = ambient;
    this.fiber.setAbandoning(true);
    for (let frame: Frame | undefined = findWait(steps); frame; frame = frame.caller) {
      this.cutOff(frame.steps);
    }
    this.fiber.setAbandoning(false);
    ambient.fuel = fuel;
  }

  private cutOff(steps: Steps): void {
    try {
      for (let cuts = 0; cuts < MAX_CUTS; cuts++) {
        ambient.fuel = 0;
        if (steps.return!().done) return;
      }
      // The caller's `return()` is passed down to this generator, and must not resume it.
      steps.return = alreadyDone;
      dropWait(steps);
    } catch (error) {
      this.collect(error);
    }
  }

  collect(error: unknown): void {
    (this.errors ??= []).push(error);
  }
}
