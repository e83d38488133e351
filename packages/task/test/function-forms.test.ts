// However a combinator calls a function, that call is a task like any other.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { describe, test } from "node:test";
import { setTimeout as realSleep } from "node:timers/promises";
import { now, ready } from "@pendant/futures";
import { Mutex } from "@pendant/sync";
import * as task from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";

const { attempt, call, currentSignal, mapConcurrent, never, retry, run, sleep, withTimeout } = task;
const TIMED_OUT = { name: "TimeoutError" };
const secondItem = (first) => (fn) => mapConcurrent([first, fn], 1, (each) => each());

const CALLERS = {
  call,
  retry,
  withLock: (fn) => new Mutex().withLock(fn),
  "a first item": (fn) => mapConcurrent([fn], 1, (each) => each()),
  "an item after a future": secondItem(() => ready()),
  "an item after a promise": secondItem(() => Promise.resolve()),
};

for (const [name, caller] of Object.entries(CALLERS)) {
  describe(name, () => {
    test("aborts the signal of a plain function that gives a future", async () => {
      let signal;
      const work = caller(() => (signal = currentSignal(), never()));
      await assert.rejects(simulate(withTimeout(work, 5)), TIMED_OUT);
      assert.ok(signal.aborted);
    });

    test("withdraws the waits of a thenable that starts in its then", async () => {
      const query = () => ({ then: (...handlers) => sleep(100).then(...handlers) });
      await assert.rejects(simulate(withTimeout(caller(query), 5)), TIMED_OUT);
    });

    test("sees a cancelled generator's cleanup through", async () => {
      let cleanedAt;
      const work = caller(function* () {
        try {
          yield* never();
        } finally {
          yield* sleep(5);
          cleanedAt = now();
        }
      });
      await assert.rejects(simulate(withTimeout(work, 5)), TIMED_OUT);
      assert.equal(cleanedAt, 10);
    });

    test("refuses to run twice", async () => {
      const work = caller(() => sleep(1));
      await simulate(work);
      await assert.rejects(simulate(work), /already/);
    });

    if (name === "withLock") return;
    test("refuses a result that is no task", async () => {
      for (const result of [undefined, 5, [1]]) {
        await assert.rejects(simulate(caller(() => result)), { name: "UsageError" });
      }
    });
  });
}

test("what one item has left behind takes no part in the cancel of the next", async () => {
  const [started, cancelled] = [Promise.withResolvers(), Promise.withResolvers()];
  let left;
  const running = run(mapConcurrent([0, 1], 1, async (item) => {
    if (item === 0) return void (left = realSleep(1).then(() => (started.resolve(), sleep(50))));
    await cancelled.promise;
    await sleep(1);
  }));
  await started.promise;
  await realSleep(1);
  running.cancel();
  await realSleep(1);
  cancelled.resolve();
  await assert.rejects(running, { name: "CancelledError" });
  await left;
});

test("one item's enterWith does not reach the next", async () => {
  const user = new AsyncLocalStorage();
  const seen = await mapConcurrent(["alice", "bob", "carol"], 1, async (name) => {
    const before = user.getStore();
    user.enterWith(name);
    await sleep(1);
    return before;
  });
  assert.deepEqual(seen, [undefined, undefined, undefined]);
});

test("the causes of a timeout whose abort was answered come to an end", async () => {
  const work = () => realSleep(60_000, 0, { signal: currentSignal() });
  const names = [];
  let { error } = await attempt(withTimeout(work, 1));
  for (; error !== undefined && names.length < 9; error = error.cause) names.push(error.name);
  assert.deepEqual(names, ["TimeoutError", "AbortError", "CancelledError", "TimeoutError"]);
});

test("a late release that fails is printed", async () => {
  const [opened, failure] = [Promise.withResolvers(), new Error("release failed")];
  const lease = task.acquireRelease(() => opened.promise, () => Promise.reject(failure));
  const printed = await printedBy(async () => {
    await attempt(withTimeout(lease, 1));
    opened.resolve();
    await realSleep(20);
  });
  assert.deepEqual(printed, [failure]);
});
