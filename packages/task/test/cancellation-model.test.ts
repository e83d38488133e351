import assert from "node:assert/strict";
import process from "node:process";
import { describe, it } from "node:test";
import { SimulatedClock } from "@pendant/futures";
import { ManualExecutor } from "@pendant/task";
import fc from "fast-check";
import { Root } from "../src/runtime/root.ts";
import { seededRandom } from "../src/testing/random.ts";
import { receive, run, work } from "./cancellation-model-interpreter.ts";
import { programs, type Step } from "./cancellation-model-programs.ts";
import { MAYBE, Model, YES } from "./cancellation-model-rules.ts";

// For a longer search: MODEL_RUNS=20000 MODEL_SEED=7
const numRuns = Number(process.env.MODEL_RUNS ?? 500);
const seed = Number(process.env.MODEL_SEED ?? 1);

type Schedule = () => ConstructorParameters<typeof ManualExecutor>[0];

/** Runs `program` with a cancel after `cancelAt` changes. Gives false if it had ended by then. */
function check(program: Step, schedule: Schedule, cancelAt: number): boolean {
  const model = new Model();
  const clock = new SimulatedClock();
  const executor = new ManualExecutor(schedule());
  const main = model.top.add("body");
  let isOver = false;
  const settings = { executor, clock, grace: 1e9 };
  const root = new Root(work(main, () => run(program, main)), settings, (outcome, wasCancelled) => {
    isOver = true;
    if (outcome.ok) receive(outcome.value);
    model.require(!wasCancelled || main.cancelled === YES, "only a cancel gives CancelledError");
    model.top.close(outcome.ok ? "value" : "error", outcome.ok ? undefined : outcome.error);
  });
  let changes = 0;
  while (!isOver) {
    if (changes++ === cancelAt) {
      model.top.stop(YES);
      root.requestStop();
    }
    if (executor.step()) continue;
    model.expire(clock.now(), YES);
    assert.ok(clock.advanceToNext(), `deadlock after a cancel at ${cancelAt}`);
    model.expire(clock.now(), MAYBE);
  }
  model.require(executor.runUntilStalled() === "finished", "no task outlives the run");
  model.require(model.openGroups.size === 0, "every scope closes");
  model.require(clock.timerCount === 0, "no timer outlives the run");
  assert.ok(model.violations.length === 0, `cancel at ${cancelAt}: ${model.violations[0]}`);
  return changes > cancelAt;
}

function checkEveryCancel(makeSchedule: (seed: number) => Schedule): void {
  let cancels = 0;
  fc.assert(
    fc.property(programs(4), fc.nat(), (program, scheduleSeed) => {
      for (let at = 0; check(program, makeSchedule(scheduleSeed), at); at++) cancels++;
    }),
    { numRuns, seed, includeErrorInReport: true },
  );
  assert.ok(cancels > numRuns * 5, `only ${cancels} cancel points were tried`);
}

describe("random nests of scopes, combinators and cleanup, cancelled at every step", () => {
  it("keep the rules first in, first out", () => {
    checkEveryCancel(() => () => ({}));
  });

  it("keep the rules when pre-empted at every wait", () => {
    checkEveryCancel(() => () => ({ budget: () => 1 }));
  });

  it("keep the rules in a random order, pre-empted at random", () => {
    checkEveryCancel((seed) => () => {
      const random = seededRandom(seed);
      return {
        pick: (count) => Math.floor(random() * count),
        budget: () => 1 + Math.floor(random() * 3),
      };
    });
  });
});
