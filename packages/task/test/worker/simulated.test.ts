import assert from "node:assert/strict";
import { test } from "node:test";
import { now, timeout } from "@pendant/futures";
import { DeadlockError, scope, sleep, withTimeout } from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";
import { Flags } from "./flags.ts";
import { poolFor } from "./pools.ts";

const PATIENT = { patience: 50_000 };

test("simulated time stands still for a job, for room in the queue and for close", async (t) => {
  const pool = poolFor(t, { maxQueue: 0 });
  function* program() {
    const first = yield* pool.run("addLater", 1, 2);
    const second = pool.trySubmit("addLater", 3, 4);
    const { result } = yield* pool.submit("addLater", 5, 6);
    const sums = [first, yield* second, (yield* timeout(result, 1)).value];
    yield* pool.close();
    return [sums, now()];
  }
  assert.deepEqual(await simulate(withTimeout(program, 10), PATIENT), [[3, 7, 11], 0]);
});

test("a job that is cancelled at any wait has its cleanup waited for", async (t) => {
  const pool = poolFor(t);
  const points = await cancelAtEveryWait((sim) =>
    scope(function* (s) {
      sim.afterRun(() => assert.equal(pool.pending, 0));
      s.spawn(pool.run("addInTask", 1, 2));
      yield* sleep(1);
      yield* pool.run("addLater", 3, 4);
    }), PATIENT);
  assert.ok(points > 2);
});

test("a job that outlasts its patience is not called a plain deadlock", async (t) => {
  const pool = poolFor(t);
  await assert.rejects(
    simulate(() => pool.trySubmit("waitInTask", new Flags().memory), { patience: 1 }),
    (error) => error instanceof DeadlockError && /raise `patience`/.test(error.message),
  );
});
