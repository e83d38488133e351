import assert from "node:assert/strict";
import { test } from "node:test";
import { now, ready, SimulatedClock, ValueProvider } from "@pendant/futures";
import {
  all,
  attempt,
  ManualExecutor,
  never,
  scope,
  shield,
  sleep,
  withExecutor,
  withTimeout,
} from "@pendant/task";
import {
  after,
  cancelAfter,
  CANCELLED,
  complete,
  failAfter,
  failsOnCancel,
  hasErrors,
  parked,
  start,
} from "./support.ts";

const TIMED_OUT = { name: "TimeoutError", ms: 10 };

test("the limit counts from the start of the work, and an outcome in time passes", async () => {
  const error = new Error("own");
  await complete(function* () {
    const task = withTimeout(after(5, "value"), 10);
    yield* sleep(100);
    assert.equal(yield* task, "value");
    assert.equal((yield* attempt(withTimeout(failAfter(5, error), 10))).error, error);
  });
});

test("late work is cancelled and waited for before the error is thrown", async () => {
  const log = [];
  const tree = start(withTimeout(parked(log, "cleaned", 5), 10));
  await assert.rejects(tree.finish(), TIMED_OUT);
  assert.deepEqual([log, tree.clock.now()], [["cleaned"], 15]);
  await assert.rejects(complete(withTimeout(never(), 10)), TIMED_OUT);
});

test("an error of the cleanup comes with the timeout", async () => {
  const error = new Error("cleanup");
  const task = withTimeout(failsOnCancel(error), 10);
  await assert.rejects(complete(task), hasErrors("TimeoutError", error));
});

test("a late success is returned", async () => {
  assert.equal(await complete(withTimeout(shield(after(20, "late")), 10)), "late");
});

test("a limit of zero still takes what is ready, however much fuel was spent", async () => {
  await complete(function* () {
    for (let i = 0; i < 200; i++) assert.equal(yield* withTimeout(() => ready(i), 0), i);
  });
});

test("a result that arrives with the deadline wins, however the timeouts nest", async () => {
  const nestings = [
    (work) => work,
    (work) => withTimeout(work, 10),
    (work) => withTimeout(withTimeout(work, 1000), 10),
    (work) => scope((s) => s.spawn(work)),
    function* (work) {
      return (yield* all([work]))[0];
    },
  ];
  for (const nest of nestings) {
    const provider = new ValueProvider();
    const tree = start(withTimeout(nest(() => provider.get()), 10));
    tree.clock.advance(10);
    provider.resolve("value");
    assert.equal(await tree.finish(), "value");
  }
});

test("nested limits that pass together give one TimeoutError", async () => {
  for (const cleanup of [0, 5]) {
    const inner = withTimeout(parked([], "", cleanup), 10);
    await assert.rejects(complete(withTimeout(scope(() => inner), 10)), TIMED_OUT);
  }
});

test("a cancelled caller sees its cancel, not the timeout", async () => {
  const tree = cancelAfter(12, withTimeout(parked([], "", 5), 10));
  await assert.rejects(tree.finish(), CANCELLED);
});

test("a clock of its own times the work", async () => {
  const clock = new SimulatedClock();
  const tree = start(function* () {
    yield* attempt(withTimeout(never, 10, { clock }));
    return now();
  });
  tree.advance(50);
  clock.advance(10);
  assert.equal(await tree.finish(), 50);
});

test("a NaN limit is refused at once", () => {
  const provider = new ValueProvider();
  assert.throws(() => withTimeout(never, NaN), /not NaN/);
  assert.throws(() => withTimeout(provider.get(), NaN), /not NaN/);
  assert.equal(provider.hasFuture, false);
});

test("a result that is ready on another executor wins too", async () => {
  const [executor, provider] = [new ManualExecutor(), new ValueProvider()];
  const tree = start(withTimeout(withExecutor(executor, () => provider.get()), 10));
  executor.runUntilStalled();
  provider.resolve("value");
  tree.advance(10);
  executor.runUntilStalled();
  assert.equal(await tree.finish(), "value");
});
