import assert from "node:assert/strict";
import process from "node:process";
import { describe, it } from "node:test";
import { SimulatedClock } from "@pendant/futures";
import fc from "fast-check";
import { ManualExecutor, type ManualExecutorOptions } from "../src/mod.ts";
import { Root } from "../src/runtime/root.ts";
import { seededRandom } from "../src/testing/random.ts";
import { receive, run, work } from "./cancellation-model-interpreter.ts";
import { programs, type Step } from "./cancellation-model-programs.ts";
import { MAYBE, Model, YES } from "./cancellation-model-rules.ts";

// For a longer search: MODEL_RUNS=20000 MODEL_SEED=7
const numRuns = Number(process.env.MODEL_RUNS ?? 400);
const seed = Number(process.env.MODEL_SEED ?? 1);

interface Conditions {
  schedule(seed: number): ManualExecutorOptions;
  /** Whether the cancel comes from the running task, instead of between two steps. */
  isFromInside?: boolean;
  grace?: number;
  /** The rules that hold under these conditions, if not all do. */
  rules?: RegExp;
}

/** Runs `program` with a cancel at its `cancelAt`th chance. Gives false if it had fewer. */
function check(program: Step, conditions: Conditions, order: number, cancelAt: number): boolean {
  const { schedule, isFromInside, grace = 1e9, rules } = conditions;
  const model = new Model();
  const clock = new SimulatedClock();
  const executor = new ManualExecutor(schedule(order));
  const main = model.top.add("body");
  let isOver = false;
  const settings = { executor, clock, grace };
  const root = new Root(work(main, () => run(program, main)), settings, (outcome, wasCancelled) => {
    isOver = true;
    if (outcome.ok) receive(outcome.value);
    model.require(!wasCancelled || main.cancelled === YES, "only a cancel gives CancelledError");
    model.top.close(outcome.ok ? "value" : "error", outcome.ok ? undefined : outcome.error);
  });
  let chances = 0;
  function offerCancel(): void {
    if (chances++ !== cancelAt) return;
    model.top.stop(YES);
    root.requestStop();
  }
  if (isFromInside) model.onStep = offerCancel;
  while (!isOver) {
    if (!isFromInside) offerCancel();
    if (executor.step()) continue;
    model.expire(clock.now(), YES);
    assert.ok(clock.advanceToNext(), `deadlock after a cancel at ${cancelAt}`);
    model.expire(clock.now(), MAYBE);
  }
  model.require(executor.runUntilStalled() === "finished", "the run ends with nothing to run");
  model.require(model.openGroups.size === 0, "every scope closes");
  model.require(clock.timerCount === 0, "the run ends with no timer");
  const broken = model.violations.find((rule) => rules?.test(rule) ?? true);
  assert.ok(broken === undefined, `cancel at ${cancelAt} breaks the rule: ${broken}`);
  return chances > cancelAt;
}

function checkEveryCancel(conditions: Conditions): void {
  let cancels = 0;
  fc.assert(
    fc.property(programs(4), fc.noShrink(fc.nat()), (program, order) => {
      for (let at = 0; check(program, conditions, order, at); at++) cancels++;
    }),
    { numRuns, seed, includeErrorInReport: true },
  );
  assert.ok(cancels > numRuns * 3, `only ${cancels} cancel points were tried`);
}

function atRandom(order: number): ManualExecutorOptions {
  const random = seededRandom(order);
  return {
    pick: (count) => Math.floor(random() * count),
    budget: () => 1 + Math.floor(random() * 3),
  };
}

describe("random nests of scopes, combinators and cleanup, cancelled at every step", () => {
  it("keep the rules first in, first out", () => {
    checkEveryCancel({ schedule: () => ({}) });
  });

  it("keep the rules when pre-empted at every wait", () => {
    checkEveryCancel({ schedule: () => ({ budget: () => 1 }) });
  });

  it("keep the rules in a random order, pre-empted at random", () => {
    checkEveryCancel({ schedule: atRandom });
  });

  it("keep the rules when the cancel comes from a task that it cancels", () => {
    checkEveryCancel({ schedule: atRandom, isFromInside: true });
  });

  it("stay cancelled and leave nothing behind when the grace period runs out", () => {
    // Overdue work is cancelled or abandoned, so its frames and scopes may never report their end.
    const rules = /stays cancelled|nothing|never runs|the run ends|sees only|outlives|each result/;
    checkEveryCancel({ schedule: atRandom, grace: 1.5, rules });
  });
});
