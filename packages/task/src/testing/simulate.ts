import { checkOptions, unwrap } from "@pendant/futures";
import type { Task } from "../task.ts";
import { type Program, SIMULATION_OPTIONS, type SimulationOptions } from "./simulation.ts";
import { Trial } from "./trial.ts";

/**
 * Runs a program on simulated time, and returns its value or throws its failure. Whenever every
 * task waits, promises are given the chance to settle, and then time jumps to the next timer.
 * Within its tasks `Math.random` is seeded, so that a run repeats exactly, jitter included.
 *
 * A program that cannot end is cancelled, and so is a scope that was left open. Their cleanup runs
 * before the error is thrown, so the next test starts clean.
 *
 * These stay on real time: `Date.now`, `performance.now`, `setTimeout`, tasks started with `run`,
 * waits outside any task, the inside of a worker's job, and a pool's `killAfter`. Time does not
 * wait for Pendant's real devices, files and sockets.
 * @throws {DeadlockError} if nothing is left that could wake a task.
 * @throws {SimulationLimitError} if the program goes on past `maxSteps` or `maxTime`.
 * @throws {LeakError} if it leaves a scope open, a timer running or a future unpolled.
 * @throws {UsageError} if a setting is out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep } from "@pendant/task";
 * import { simulate } from "@pendant/task/testing";
 *
 * await simulate(async ({ clock }) => {
 *   await sleep(3_600_000); // An hour passes at once.
 *   assert.equal(clock.now(), 3_600_000);
 * });
 * ```
 */
export async function simulate<T>(
  work: Task<T> | Program<T>,
  options: SimulationOptions = {},
): Promise<T> {
  checkOptions(options, [...SIMULATION_OPTIONS, "clock"], "simulate");
  return unwrap(await new Trial(work, options).run());
}
