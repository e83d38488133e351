import assert from "node:assert/strict";
import { test } from "node:test";
import { join, now, ProviderDisposedError, ready, sleep, timeout } from "@pendant/futures";
import { scope } from "@pendant/task";
import { cancelAtEveryWait, simulate } from "@pendant/task/testing";
import { runProgram } from "../../test-support/runtime.ts";
import { BufferAllocator } from "./buffer-allocator.ts";
import { Button } from "./button.ts";
import { readWithRetry } from "./sensor-retry.ts";

const OUTPUTS = {
  "button.ts": "pressed\n",
  "sensor-retry.ts": "21.5\n",
  "buffer-allocator.ts": "got 20 bytes\ngot 80 bytes\n",
};

for (const [file, expected] of Object.entries(OUTPUTS)) {
  test(`${file} runs to its end`, async () => {
    const { code, stdout, stderr } = await runProgram(new URL(file, import.meta.url));
    assert.deepEqual([code, stdout], [0, expected], stderr);
  });
}

test("one press releases every waiter, and the interrupt is on only while one waits", () =>
  simulate(scope(function* (s) {
    let interrupt;
    const button = new Button({ setHandler: (handler) => interrupt = handler });
    yield* timeout(button.waitForPress(), 10);
    assert.equal(interrupt, undefined);
    const both = s.spawn(join(button.waitForPress(), button.waitForPress()));
    yield* sleep(10);
    interrupt();
    yield* both;
    assert.equal(interrupt, undefined);
  })));

function flakySensor(failures) {
  const error = new Error("busy");
  return { read: () => ready(failures-- > 0 ? { ok: false, error } : { ok: true, value: 7 }) };
}

test("a sensor is retried after each delay, until its attempts are used up", async () => {
  await simulate(function* () {
    assert.deepEqual([yield* readWithRetry(flakySensor(2), 3, 100), now()], [7, 200]);
  });
  await assert.rejects(simulate(() => readWithRetry(flakySensor(3), 3, 100)), /busy/);
  await assert.rejects(readWithRetry(flakySensor(0), 0, 100).then(), RangeError);
});

test("a retry that is cancelled anywhere leaves no timer", () =>
  cancelAtEveryWait(() => readWithRetry(flakySensor(2), 3, 100)));

test("wherever a borrower is cancelled, the whole budget comes back", () =>
  cancelAtEveryWait(({ target, afterRun }) =>
    scope(function* (s) {
      const allocator = new BufferAllocator(100);
      function* borrow(size) {
        using _lease = yield* allocator.allocate(size);
        yield* sleep(size);
      }
      afterRun(() => assert.equal(allocator.available, 100));
      for (const size of [90, 60, 30]) target(s.spawn(borrow(size)));
      yield* borrow(100);
    })
  ));

test("disposing the allocator fails the requests that wait", async () => {
  const allocator = new BufferAllocator(1);
  await allocator.allocate(1);
  const waiting = allocator.allocate(1);
  allocator[Symbol.dispose]();
  await assert.rejects(waiting.then(), ProviderDisposedError);
});
