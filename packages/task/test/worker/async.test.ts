import assert from "node:assert/strict";
import { test } from "node:test";
import { now, runningTask } from "@pendant/futures";
import { CancelledError, never, run, scope, sleep, withTimeout } from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";
import { runProgram } from "../../../../test-support/runtime.ts";
import { Flags } from "./flags.ts";
import { occupy, poolFor } from "./pools.ts";

const ASYNC_JOBS = new URL("./async-jobs.ts", import.meta.url);
const PATIENT = { patience: 50_000 };

/** Cancels an async task once the job that it awaits has started, and expects that job joined. */
async function cancelOnceStarted(pool, name, ...args) {
  const flags = new Flags();
  let wasCleaned;
  const caller = run(async () => {
    try {
      await pool.run(name, ...args, flags.memory);
    } finally {
      wasCleaned = flags.has("cleaned");
    }
  });
  await flags.until("started");
  caller.cancel();
  await assert.rejects(caller, CancelledError);
  return wasCleaned;
}

const CANCELLABLE = [
  "waitAsync",
  "waitPlain",
  "waitByThen",
  "waitOnCurrentSignal",
  "spinAtOnce",
  "spinPlain",
  "spinLater",
];

test("an async task's cancel reaches each shape of async job, and waits for its cleanup", async (t) => {
  const pool = poolFor(t, {}, ASYNC_JOBS);
  for (const name of CANCELLABLE) assert.equal(await cancelOnceStarted(pool, name), true, name);
  assert.equal(await pool.run("taskName"), "taskName");
});

test("a cancelled async job takes nothing from a channel of its module", async (t) => {
  const pool = poolFor(t, {}, ASYNC_JOBS);
  await cancelOnceStarted(pool, "take");
  await pool.run("put", 7);
  assert.equal(await pool.run("take"), 7);
});

test("a function that gives a promise only now and then is a task then", async (t) => {
  const pool = poolFor(t, {}, ASYNC_JOBS);
  for (let i = 0; i < 300; i++) {
    await Promise.all([pool.run("cachedLater", true), pool.run("cached")]);
  }
  assert.equal(await cancelOnceStarted(pool, "cached"), true);
  assert.equal(await cancelOnceStarted(pool, "cachedLater", false), true);
});

test("a synchronous job is in no task, and may block its thread", async (t) => {
  const pool = poolFor(t, {}, ASYNC_JOBS);
  await pool.run("taskName");
  assert.deepEqual(await pool.run("blockTwice"), [undefined, undefined, undefined]);
});

test("a loop outlives its job if run or a synchronous job started it", async (t) => {
  const starts = [(p) => p.run("startFromSync"), (p) => cancelOnceStarted(p, "startWithRun")];
  for (const start of starts) {
    const pool = poolFor(t, {}, ASYNC_JOBS);
    await start(pool);
    await cancelOnceStarted(pool, "waitPlain");
    await pool.run("put", 7);
    assert.equal(await pool.run("totalOnceAdded"), 7);
  }
});

test("a loop that an async job left behind goes on, and a cancelled job's stops with a warning", async () => {
  const { code, stdout } = await runProgram(new URL("./programs/left-behind.ts", import.meta.url));
  assert.match(stdout, /^7\n.*"startBare" was cancelled.*detach\(\).*\n$/);
  assert.equal(code, 0);
});

test("the cancel of the task that started a worker reaches no other task's job", async (t) => {
  const pool = poolFor(t);
  const flags = new Flags();
  const first = run(async () => await pool.run("waitOnSignal", flags.memory));
  const second = run(async () => await pool.run("addLater", 1, 2));
  await flags.until("started");
  first.cancel();
  await assert.rejects(first, CancelledError);
  assert.equal(await second, 3);
});

test("onError runs outside the task that started the worker, or dropped the job", async (t) => {
  const seen = [];
  const pool = poolFor(t, { onError: () => seen.push(runningTask()) });
  await run(async () => {
    const flags = new Flags();
    await pool.run("exitOnceIdle", flags.memory);
    flags.set("released");
    while (seen.length < 1) await sleep(1);
    const failing = pool.trySubmit("throwValue", 1);
    while (pool.pending > 0) await sleep(1);
    failing.drop();
    while (seen.length < 2) await sleep(1);
  });
  assert.deepEqual(seen, [undefined, undefined]);
});

test("a cancel does not cut short the closing of a pool by await using", async (t) => {
  const pool = poolFor(t);
  const release = await occupy(pool);
  let pendingAtEnd;
  const owner = run(async () => {
    try {
      await using _ = pool;
    } finally {
      pendingAtEnd = pool.pending;
    }
  });
  await sleep(5);
  owner.cancel();
  await sleep(5);
  await release();
  await owner.catch(() => {});
  assert.equal(pendingAtEnd, 0);
});

test("simulated time stands still for a job that an async task awaits", async (t) => {
  const pool = poolFor(t);
  const program = async () => [await pool.run("addLater", 1, 2), now()];
  assert.deepEqual(await simulate(withTimeout(program, 10), PATIENT), [3, 0]);
});

test("an async task that is cancelled at any wait leaves no job behind", async (t) => {
  const pool = poolFor(t);
  const points = await cancelAtEveryWait((sim) =>
    scope(async (s) => {
      sim.afterRun(() => assert.equal(pool.pending, 0));
      s.background(never);
      await Promise.all([pool.run("addInTask", 1, 2), pool.run("addLater", 3, 4)]);
      await sleep(1);
    }), PATIENT);
  assert.ok(points > 1);
});
