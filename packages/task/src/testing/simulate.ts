import { type Result, SimulatedClock, unwrap } from "@pendant/futures";
import { dumpOf } from "../dump.ts";
import { DeadlockError } from "../errors.ts";
import { ManualExecutor } from "../executors/manual-executor.ts";
import { Root } from "../runtime/root.ts";
import type { Work } from "../task.ts";

/**
 * Runs a program on simulated time, which jumps ahead whenever every task waits.
 * @throws {DeadlockError} if nothing is left that could wake a task.
 */
export async function simulate<T>(
  work: Work<T>,
  options?: { readonly grace?: number; readonly clock?: SimulatedClock },
): Promise<T> {
  const executor = new ManualExecutor();
  const clock = options?.clock ?? new SimulatedClock();
  let outcome: Result<T> | undefined;
  const root = new Root(work, { ...options, executor, clock }, (ending) => outcome = ending);
  for (;;) {
    executor.runUntilStalled();
    if (outcome !== undefined) return unwrap(outcome);
    await new Promise((resolve) => setImmediate(resolve));
    if (executor.step() || clock.advanceToNext()) continue;
    const error = new DeadlockError(`Nothing can wake these tasks.\n${dumpOf([root])}`);
    if (root.isStopping) throw error;
    root.fail(error);
  }
}
