import { checkOptions, Clock, runningTask, systemClock, UsageError } from "@pendant/futures";
import { dumpOf } from "./dump.ts";
import { DeadlockError } from "./errors.ts";
import { ManualExecutor } from "./executors/manual-executor.ts";
import { type RunOptions, startTree } from "./runtime/root.ts";
import type { Work } from "./task.ts";

/** Steps between two looks at the timers, which a busy task must not starve. */
const STEPS_PER_LOOK = 16;

/** Real time whose timers are served by holding the thread. */
class BlockingClock extends Clock {
  private skipped = 0;

  now(): number {
    return systemClock.now() + this.skipped;
  }

  override fireDue(): void {
    super.fireDue();
  }

  holdUntil(deadline: number): void {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, deadline - this.now());
  }

  skipTo(deadline: number): void {
    this.skipped += Math.max(0, deadline - this.now());
  }
}

/**
 * Runs a task to its end while holding the thread, and gives its value or throws its failure.
 * Sleeps and timeouts work. Promises and I/O cannot, since the host gets no turn.
 * @throws {DeadlockError} after cancelling the task, once nothing could wake it.
 * @throws {UsageError} inside a task.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { blockingRun, sleep, type Task } from "@pendant/task";
 *
 * function* measure(): Task<number> {
 *   yield* sleep(1);
 *   return 21.5;
 * }
 * assert.equal(blockingRun(measure), 21.5);
 * ```
 */
export function blockingRun<T>(work: Work<T>, options?: Pick<RunOptions, "name" | "grace">): T {
  checkOptions(options, ["name", "grace"], "blockingRun");
  if (runningTask() !== undefined) {
    throw new UsageError(
      "blockingRun inside a task would stop every task. Use `await` or `yield*` instead.",
    );
  }
  const executor = new ManualExecutor();
  const clock = new BlockingClock();
  const root = startTree<T>(work, { ...options, executor, clock });
  while (!root.isFinished) {
    if (executor.step()) {
      if (executor.counts.steps % STEPS_PER_LOOK === 0) clock.fireDue();
      continue;
    }
    const deadline = clock.nextDeadline;
    if (deadline === undefined) {
      const error = new DeadlockError(
        "blockingRun holds the thread, so nothing can wake these tasks. " +
          `Use \`await run(task)\` for promises and I/O.\n${dumpOf([root])}`,
      );
      if (root.cancellation) throw error;
      root.fail(error);
    } // Cleanup that needs the host would otherwise hold the thread for its whole grace period.
    else if (root.cancellation) clock.skipTo(deadline);
    else clock.holdUntil(deadline);
    clock.fireDue();
  }
  return root.check() as T;
}
