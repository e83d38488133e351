import assert from "node:assert/strict";
import process from "node:process";
import { describe, it } from "node:test";
import { SimulatedClock } from "@pendant/futures";
import fc from "fast-check";
import { ManualExecutor, type ManualExecutorOptions } from "../src/mod.ts";
import { startTree } from "../src/runtime/root.ts";
import { settle } from "../src/testing/host.ts";
import { seededRandom } from "../src/testing/random.ts";
import { receive, work } from "./cancellation-model-interpreter.ts";
import { programs, type Step } from "./cancellation-model-programs.ts";
import { ITEM_COUNT, MAYBE, Model, YES } from "./cancellation-model-rules.ts";

// For a longer search: MODEL_RUNS=20000 MODEL_SEED=7
const numRuns = Number(process.env.MODEL_RUNS ?? 400);
const seed = Number(process.env.MODEL_SEED ?? 1);

interface Conditions {
  /** With none, the tasks run on the default executor. */
  schedule?(seed: number): ManualExecutorOptions;
  hasAsync?: boolean;
  /** Whether the cancel comes from the running task, instead of between two steps. */
  isFromInside?: boolean;
  grace?: number;
  cleanupWindow?: number;
  /** The rules that hold under these conditions, if not all do. */
  rules?: RegExp;
}

/** Runs `program` with a cancel at its `cancelAt`th chance. Gives false if it had fewer. */
async function check(program: Step, conditions: Conditions, order: number, cancelAt: number) {
  const { schedule, hasAsync = false, isFromInside, grace = 1e9, cleanupWindow = 2.5 } = conditions;
  const model = Object.assign(new Model(), { hasAsync, cleanupWindow });
  const clock = new SimulatedClock();
  const executor = schedule && new ManualExecutor(schedule(order));
  const main = model.top.add("body");
  const { error: print } = console;
  console.error = (...parts) => model.printed.push(parts.at(-1));
  using _ = { [Symbol.dispose]: () => console.error = print };
  const root = startTree(work(main, program), { executor, clock, grace, cleanupWindow }, {
    closed({ hasValue, failures }) {
      if (hasValue) receive(root.value, model);
      model.require(hasValue || failures || main.cancelled === YES, "only a cancel cancels");
      model.top.close(hasValue ? "value" : "error", hasValue ? undefined : root.error);
    },
  });
  let chances = 0;
  function offerCancel(): void {
    if (root.isFinished || chances++ !== cancelAt) return;
    model.top.stop(YES);
    root.cancel();
  }
  if (isFromInside) model.onStep = offerCancel;
  for (;;) {
    if (!isFromInside) offerCancel();
    if (executor?.step()) continue;
    if (hasAsync || executor === undefined) {
      // A cancel may also come between an async function's wait and its next line.
      for (let tick = 0; tick < order % 4 && !isFromInside; tick++) await null, offerCancel();
      await settle();
      await settle();
      if (executor?.step()) continue;
    }
    model.settle();
    model.expire(clock.now(), YES);
    if (!clock.advanceToNext()) break;
    model.expire(clock.now(), MAYBE);
  }
  assert.ok(root.isFinished, `deadlock after a cancel at ${cancelAt}`);
  model.atEnd.forEach((check) => check());
  model.require(executor?.runUntilStalled() !== "waiting", "the run ends with nothing to run");
  model.require(model.openGroups.size === 0, "every scope closes");
  model.require(clock.now() < 1e9, "the run ends with no timer");
  model.require(model.receivedItems + model.items.receiver.size === ITEM_COUNT, "no item is lost");
  const broken = model.violations.find((rule) => conditions.rules?.test(rule) ?? true);
  assert.ok(broken === undefined, `cancel at ${cancelAt} breaks the rule: ${broken}`);
  return chances > cancelAt;
}

async function checkEveryCancel(conditions: Conditions): Promise<void> {
  let cancels = 0;
  const inputs = [programs(4, conditions.hasAsync ?? false), fc.noShrink(fc.nat())] as const;
  await fc.assert(
    fc.asyncProperty(...inputs, async (program, order) => {
      for (let at = 0; await check(program, conditions, order, at); at++) cancels++;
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

const inOrder = () => ({});

// Overdue work is cancelled or abandoned, so its frames and scopes may never report their end.
const PAST_GRACE = /stays cancelled|nothing|never runs|the run ends|sees only|outlives|each result/;

const GENERATORS: Record<string, Conditions> = {
  "first in, first out": { schedule: inOrder },
  "on the default executor": {},
  "when pre-empted at every wait": { schedule: () => ({ budget: () => 1 }) },
  "in a random order, pre-empted at random": { schedule: atRandom },
  "when the cancel comes from a task that it cancels": { schedule: atRandom, isFromInside: true },
  "when the grace period runs out": { schedule: atRandom, grace: 1.5, rules: PAST_GRACE },
};

const ASYNC_FUNCTIONS: Record<string, Conditions> = {
  "on the default executor": {},
  "on the default executor, cancelled from inside": { isFromInside: true },
  "first in, first out": { schedule: inOrder },
  "in a random order, pre-empted at random": { schedule: atRandom },
  "with no cleanup window": { cleanupWindow: 0 },
  "when the grace period runs out": { grace: 1.5, rules: /never runs|the run ends|only what/ },
};

describe("random nests of generators, cancelled at every step, keep the rules", () => {
  for (const [title, conditions] of Object.entries(GENERATORS)) {
    it(title, () => checkEveryCancel(conditions));
  }
});

describe("random nests of async functions, promises and generators keep the rules", () => {
  for (const [title, conditions] of Object.entries(ASYNC_FUNCTIONS)) {
    it(title, () => checkEveryCancel({ ...conditions, hasAsync: true }));
  }
});
