import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as turn } from "node:timers/promises";
import { Future, PENDING, UsageError } from "@pendant/futures";
import { run, scope } from "@pendant/task";
import { CountingContext } from "../../../../test-support/counting-context.ts";
import { Flags } from "./flags.ts";
import { occupy, poolFor } from "./pools.ts";

test("a full queue refuses trySubmit, and holds submit and run until there is room", async (t) => {
  const pool = poolFor(t, { maxQueue: 1 });
  const release = await occupy(pool);
  const queued = pool.trySubmit("add", 1, 1);
  assert.equal(pool.trySubmit("add", 0, 0), undefined);
  let isAccepted = false;
  const submitted = pool.submit("add", 2, 2).finally(() => isAccepted = true);
  const waiting = pool.run("add", 3, 3).then();
  await turn();
  assert.deepEqual([pool.pending, isAccepted], [2, false]);
  await release();
  assert.deepEqual([await queued, await (await submitted).result, await waiting], [2, 4, 6]);
  assert.equal(pool.pending, 0);
});

test("a producer that submits never has more jobs pending than the limit", async (t) => {
  const pool = poolFor(t, { size: 2, maxQueue: 3 });
  const results = [];
  for (let i = 0; i < 200; i++) {
    results.push((await pool.submit("add", i, 0)).result);
    assert.ok(pool.pending <= 5);
  }
  assert.deepEqual(await Promise.all(results), [...results.keys()]);
});

test("a submit dropped after its wake starts nothing, and passes its turn on", async (t) => {
  const pool = poolFor(t, { maxQueue: 0 });
  const release = await occupy(pool);
  const cx = new CountingContext();
  const dropped = pool.submit("remember", "dropped");
  assert.equal(dropped.pend(cx), PENDING);
  const next = pool.run("recall").then();
  await release();
  assert.equal(cx.wakes, 1);
  dropped.drop();
  assert.deepEqual(await next, []);
});

test("trySubmit copies its arguments at the call, wherever the job has to wait", async (t) => {
  const pool = poolFor(t);
  const release = await occupy(pool);
  const [bytes, set] = [new Uint8Array(1), new Set<number>()];
  const results = Array.from({ length: 200 }, (_, i) => {
    bytes[0] = i;
    set.add(i);
    return pool.trySubmit("echo", i % 2 ? bytes : set)!.then((copy) =>
      copy instanceof Set ? copy.size - 1 : (copy as Uint8Array)[0]
    );
  });
  await release();
  assert.deepEqual(await Promise.all(results), [...results.keys()]);
});

test("close finishes the jobs that were started, and refuses others", async (t) => {
  const pool = poolFor(t, { maxQueue: 2 });
  const sums = Array.from({ length: 10 }, (_, i) => pool.run("addLater", i, 0).then());
  pool.close().drop();
  assert.throws(() => pool.trySubmit("add", 1, 1), UsageError);
  await assert.rejects(pool.run("add", 1, 1).then(), /has been closed/);
  await assert.rejects(run(pool.run("add", 1, 1)), /has been closed/);
  await assert.rejects(pool.submit("add", 1, 1).then(), /has been closed/);
  await Promise.all([pool.close(), pool.close()]);
  assert.deepEqual(await Promise.all(sums), [...sums.keys()]);
});

test("a scope that uses a pool closes it", async (t) => {
  const pool = poolFor(t);
  const sum = await run(scope(function* (s) {
    return yield* s.use(pool).run("add", 1, 2);
  }));
  assert.equal(sum, 3);
  assert.throws(() => pool.trySubmit("add", 1, 1), UsageError);
  assert.ok(pool[Symbol.asyncDispose]() instanceof Future);
});

test("terminate fails every job, running or waiting, even during a close", async (t) => {
  const pool = poolFor(t, { maxQueue: 100 });
  const flags = new Flags();
  const outcomes = Promise.allSettled([
    pool.run("spin", flags.memory).then(),
    ...Array.from({ length: 150 }, () => pool.run("add", 1, 1)),
    pool.submit("add", 1, 1),
  ]);
  await flags.until("started");
  await Promise.all([pool.close(), pool.terminate()]);
  const kinds = (await outcomes).map((outcome) => "reason" in outcome && outcome.reason.kind);
  assert.deepEqual(new Set(kinds), new Set(["terminated"]));
  assert.equal(pool.pending, 0);
});

test("a pool can be ended while its workers are still starting", async (t) => {
  const pool = poolFor(t, { size: 2 });
  const results = Promise.allSettled([0, 1].map(() => pool.trySubmit("spin", new Flags().memory)));
  await pool.terminate();
  assert.deepEqual((await results).map(({ status }) => status), ["rejected", "rejected"]);
});
