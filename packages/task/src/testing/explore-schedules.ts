import { checkInteger, checkOptions } from "@pendant/futures";
import { TrialError } from "./errors.ts";
import {
  checkRepeatable,
  type Program,
  SIMULATION_OPTIONS,
  type SimulationOptions,
} from "./simulation.ts";
import { Trial } from "./trial.ts";

/** Settings of `exploreSchedules`. Each run has a clock of its own. */
export interface ExploreOptions extends Omit<SimulationOptions, "clock"> {
  /** The seed of the first run; each later run takes the next number. 1 by default. */
  readonly seed?: number;
  /** How many runs to make. 100 by default. */
  readonly runs?: number;
}

/**
 * Simulates a program many times, each time with its tasks in another random order and pre-empted
 * at other waits, even ones that are ready. Assert inside the program, or in `afterRun`.
 *
 * The seeds are 1 to 100 by default, so a test gives the same verdict every time. Pass
 * `seed: Date.now()` to try new ones.
 * @throws {TrialError} at the first run that fails in any way that `simulate` can, with its seed.
 * @throws {UsageError} if `program` is not a function, or a setting is out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Mutex } from "@pendant/sync";
 * import { all, sleep } from "@pendant/task";
 * import { exploreSchedules } from "@pendant/task/testing";
 *
 * await exploreSchedules(async () => {
 *   const mutex = new Mutex();
 *   let count = 0;
 *   async function increment() {
 *     using _guard = await mutex.lock();
 *     const seen = count;
 *     await sleep(1);
 *     count = seen + 1;
 *   }
 *   await all([increment, increment]);
 *   assert.equal(count, 2);
 * });
 * ```
 */
export async function exploreSchedules(
  program: Program<unknown>,
  options: ExploreOptions = {},
): Promise<void> {
  const { seed: first = 1, runs = 100 } = options;
  checkRepeatable("exploreSchedules", program);
  checkOptions(options, [...SIMULATION_OPTIONS, "runs"], "exploreSchedules");
  checkInteger(runs, "runs", 1);
  for (let run = 0; run < runs; run++) {
    const seed = first + run;
    await new Trial(program, { ...options, seed }).run().catch((error) => {
      throw new TrialError(`It came in random schedule ${run + 1} of ${runs}.`, { seed }, error);
    });
  }
}
