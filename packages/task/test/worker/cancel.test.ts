import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn, setTimeout as delay } from "node:timers/promises";
import { SimulatedClock } from "@pendant/futures";
import { CancelledError, dump, GraceError, run, TimeoutError, withTimeout } from "@pendant/task";
import { transfer } from "@pendant/task/worker";
import fc from "fast-check";
import { Flags } from "./flags.ts";
import { occupy, poolFor } from "./pools.ts";

for (const name of ["waitInTask", "waitOnSignal", "spinPolitely"] as const) {
  test(`a cancel reaches ${name}, and its caller unwinds only after its cleanup`, async (t) => {
    const pool = poolFor(t);
    const flags = new Flags();
    const seen: unknown[] = [];
    const caller = run(function* () {
      try {
        yield* pool.run(name, flags.memory);
      } catch (error) {
        seen.push(error);
      } finally {
        seen.push(flags.has("cleaned"));
      }
    });
    await flags.until("started");
    assert.match(String(dump()), /a worker/);
    caller.cancel();
    await assert.rejects(caller, CancelledError);
    assert.deepEqual(seen, [true]);
    assert.equal(await pool.run("addInTask", 1, 2), 3);
  });
}

test("an error in a cancelled job's cleanup reaches the caller", async (t) => {
  const flags = new Flags();
  const caller = run(poolFor(t).run("waitInTask", flags.memory, true));
  await flags.until("started");
  caller.cancel();
  await assert.rejects(caller, /cleanup failed/);
});

test("a job cancelled while it waits, at any depth of the queue, never starts", async (t) => {
  const pool = poolFor(t, { maxQueue: 100 });
  const release = await occupy(pool);
  const bytes = new Uint8Array(4);
  const values = [transfer(bytes), ...Array.from({ length: 150 }, (_, i) => i)];
  const callers = values.map((value) => run(pool.run("remember", value)));
  await turn();
  const kept = pool.run("remember", "kept").then();
  for (const caller of callers.toReversed()) caller.cancel();
  for (const caller of callers) await assert.rejects(caller, CancelledError);
  assert.equal(pool.pending, 2);
  await release();
  await kept;
  assert.deepEqual(await pool.run("recall"), ["kept"]);
  assert.equal(bytes.length, 4);
});

for (const name of ["block", "finishShielded"] as const) {
  test(`the result that ${name} still gives after a timeout is returned`, async (t) => {
    const [clock, flags] = [new SimulatedClock(), new Flags()];
    const caller = run(withTimeout(poolFor(t).run(name, flags.memory), 10), { clock });
    await flags.until("started");
    clock.advance(10);
    await turn();
    flags.set("released");
    assert.equal(await caller, name === "block" ? "released" : "finished");
  });
}

test("killAfter ends a stuck job's worker, and the next job gets a new one", async (t) => {
  const pool = poolFor(t, { killAfter: 5 });
  const [clock, flags] = [new SimulatedClock(), new Flags()];
  const caller = run(withTimeout(pool.run("spin", flags.memory), 10), { clock });
  await flags.until("started");
  const next = pool.run("add", 3, 4).then();
  clock.advance(10);
  await assert.rejects(caller, TimeoutError);
  assert.equal(await next, 7);
});

test("killAfter spares a worker whose job stopped in time", async (t) => {
  const pool = poolFor(t, { killAfter: 0 });
  const flags = new Flags();
  await pool.run("remember", "state");
  const caller = run(pool.run("spinPolitely", flags.memory));
  await flags.until("started");
  const next = pool.trySubmit("announce")!;
  caller.cancel();
  // The kill is overdue by the time this thread sees that the worker has moved on.
  flags.block("released");
  await assert.rejects(caller, CancelledError);
  await next;
  await delay(10);
  assert.deepEqual(await pool.run("recall"), ["state"]);
});

test("a job that outlasts the grace period is reported, and does not hold up close", async (t) => {
  const pool = poolFor(t);
  const flags = new Flags();
  const caller = run(pool.run("spin", flags.memory), { grace: 5 });
  await flags.until("started");
  caller.cancel();
  await assert.rejects(caller, (error) => error instanceof GraceError && error.task === "spin");
  await pool.close();
});

test("dropping a submitted job cancels it, and close waits for its cleanup", async (t) => {
  const pool = poolFor(t);
  const flags = new Flags();
  const result = pool.trySubmit("waitInTask", flags.memory)!;
  await flags.until("started");
  result.drop();
  await pool.close();
  assert.ok(flags.has("cleaned"));
});

test("the failure of a dropped job goes to onError", async (t) => {
  const { promise, resolve: onError } = Promise.withResolvers<unknown>();
  const flags = new Flags();
  const result = poolFor(t, { onError }).trySubmit("block", flags.memory, true)!;
  await flags.until("started");
  result.drop();
  flags.set("released");
  assert.match(String(await promise), /failed late/);
});

test("whenever the cancel comes, a job ran once and gave its value, or never ran", async (t) => {
  const pool = poolFor(t, { size: 2, maxQueue: 80 });
  const plan = fc.array(fc.nat(40), { minLength: 1, maxLength: 150, size: "max" });
  await fc.assert(
    fc.asyncProperty(plan, async (turns) => {
      const runs = new Int32Array(new SharedArrayBuffer(turns.length * 4));
      const expected = await Promise.all(turns.map(async (count, index) => {
        const caller = run(pool.run("increment", runs, index));
        while (count-- > 0) await turn();
        caller.cancel();
        return caller.then((value) => value === index, (e) => !(e instanceof CancelledError));
      }));
      assert.equal(pool.pending, 0);
      assert.deepEqual([...runs], expected.map(Number));
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("the same holds for small jobs, whose cancel races with the worker's claim", async (t) => {
  const pool = poolFor(t);
  const given: number[] = [];
  for (let i = 0; i < 3000; i++) {
    const caller = run(pool.run("remember", i));
    for (let hop = i % 12; hop > 0; hop--) await null;
    if (i % 5 !== 0) caller.cancel();
    await caller.then(() => given.push(i), (e) => assert.ok(e instanceof CancelledError, e));
  }
  assert.deepEqual(await pool.run("recall"), given);
});
