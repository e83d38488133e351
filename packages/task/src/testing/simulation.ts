import {
  checkDelay,
  checkInteger,
  type Result,
  type SimulatedClock,
  UsageError,
} from "@pendant/futures";
import type { TaskOrPromise } from "../task.ts";

/** What a simulated program is given. */
export interface Simulation {
  /** The clock of every task in the program. */
  readonly clock: SimulatedClock;
  /**
   * Adds a check that runs once the program has returned or been cancelled, and its cleanup is
   * over. It may be async. What it throws fails the run.
   */
  afterRun(check: (outcome: Result<unknown>) => unknown): void;
}

/** Makes a program, and all of its state, anew for each run. */
export type Program<T, S = Simulation> = (simulation: S) => TaskOrPromise<T>;

/** Settings of a simulated run. */
export interface SimulationOptions {
  /**
   * Runs tasks in a random order, and pre-empts them at random waits. The same seed gives the same
   * run. Without one, the order is first in, first out.
   */
  readonly seed?: number;
  /** How many waits and task switches the program may take. A million by default. */
  readonly maxSteps?: number;
  /** How many simulated milliseconds the program may take. No limit by default. */
  readonly maxTime?: number;
  /**
   * How many real milliseconds to give each promise or worker job before time moves on without it,
   * and to give the outside world before a deadlock is declared. 1,000 by default. So a promise
   * that never settles costs one real second, unless you set this to 0.
   */
  readonly patience?: number;
  /** Whether to fail on open scopes, running timers and unused futures. True by default. */
  readonly detectLeaks?: boolean;
  /** How long cleanup may take, in simulated milliseconds. 30,000 by default. */
  readonly grace?: number;
  /** The cleanup window of async functions, in simulated milliseconds. 1,000 by default. */
  readonly cleanupWindow?: number;
  /** The clock to move. By default a new one, which starts at 0. */
  readonly clock?: SimulatedClock;
}

/** The keys of `SimulationOptions`, but for `clock`, which repeated runs cannot share. */
export const SIMULATION_OPTIONS = [
  "seed",
  "maxSteps",
  "maxTime",
  "patience",
  "detectLeaks",
  "grace",
  "cleanupWindow",
] as const;

/** @throws {UsageError} if a setting is out of range. */
export function checkRanges(options: SimulationOptions): void {
  for (const name of ["maxSteps", "maxTime", "patience"] as const) {
    checkDelay(options[name] ?? 0, name, 0);
  }
  checkInteger(options.seed ?? 0, "seed", 0);
}

/** @throws {UsageError} unless `program` can be run more than once. */
export function checkRepeatable(caller: string, program: unknown): void {
  if (typeof program === "function") return;
  throw new UsageError(
    `A task runs only once, so ${caller} needs a function: ${caller}(async () => { ... }).`,
  );
}
