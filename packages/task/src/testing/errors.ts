/**
 * A simulated program ended, but left a scope open, a timer running, or a future that it never
 * waited for. The message says where the scope or the future was made. Lines are recorded for the
 * first 20,000 futures of a run.
 *
 * A future that acts at the call, such as a stream's `write`, need not be waited for. Nor is a task
 * blamed for a future that it held when it failed or was cancelled, unless it left one at the same
 * line twice.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep } from "@pendant/task";
 * import { LeakError, simulate } from "@pendant/task/testing";
 *
 * async function forgetful() {
 *   void sleep(100); // The `await` is missing.
 * }
 * await assert.rejects(simulate(forgetful), LeakError);
 * ```
 */
export class LeakError extends Error {
  override name = "LeakError";
}

/**
 * A program had not ended within `maxSteps` or `maxTime`. The message lists its tasks.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep } from "@pendant/task";
 * import { simulate, SimulationLimitError } from "@pendant/task/testing";
 *
 * async function pollForever() {
 *   for (;;) await sleep(1000);
 * }
 * await assert.rejects(simulate(pollForever, { maxTime: 60_000 }), SimulationLimitError);
 * ```
 */
export class SimulationLimitError extends Error {
  override name = "SimulationLimitError";
}

/**
 * One run of `exploreSchedules` or `cancelAtEveryWait` failed. Its `cause` is the failure itself,
 * and `replay` has the options that repeat that run.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { all, sleep } from "@pendant/task";
 * import { exploreSchedules, simulate, TrialError } from "@pendant/task/testing";
 *
 * async function assumesAnOrder() {
 *   const order: string[] = [];
 *   await all(["a", "b"].map((name) => async () => {
 *     await sleep(10);
 *     order.push(name);
 *   }));
 *   assert.deepEqual(order, ["a", "b"]);
 * }
 * const error = await exploreSchedules(assumesAnOrder).catch((error) => error);
 * assert.ok(error instanceof TrialError);
 * await assert.rejects(simulate(assumesAnOrder, error.replay));
 * ```
 */
export class TrialError extends Error {
  override name = "TrialError";
  /** The options that repeat that run. */
  readonly replay: { readonly seed?: number; readonly cancelAt?: number };

  /** Describes the run in which `cause` was thrown. */
  constructor(circumstances: string, replay: TrialError["replay"], cause: unknown) {
    const options = Object.entries(replay).map(([key, value]) => `${key}: ${value}`).join(", ");
    const failure = cause instanceof Error ? `\n\n${cause.name}: ${cause.message}` : "";
    super(`Replay this failure with { ${options} }. ${circumstances}${failure}`, { cause });
    this.replay = replay;
  }
}

/** Moves every line of `text` two columns to the right. */
export function indent(text: unknown): string {
  return String(text).replace(/^/gm, "  ");
}
