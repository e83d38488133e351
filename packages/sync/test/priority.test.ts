import assert from "node:assert/strict";
import { test } from "node:test";
import { Mutex, Semaphore } from "@pendant/sync";
import fc from "fast-check";
import { poll, waiters, woken } from "./support.ts";

const WAITS = {
  Mutex: (lock = new Mutex()) => (options) => lock.lock(options),
  Semaphore: (lock = new Semaphore(1)) => (options) => lock.acquire(1, options),
};

for (const [name, make] of Object.entries(WAITS)) {
  test(`a ${name} serves by priority, then by arrival, whoever leaves`, () => {
    const plan = fc.record({ priority: fc.integer({ min: -2, max: 2 }), leaves: fc.boolean() });
    const property = fc.property(fc.array(plan), (plans) => {
      const take = make();
      let held = poll(take());
      const queue = waiters(
        ...plans.map(({ priority }) => take(priority ? { priority } : undefined)),
      )
        .map((waiter, i) => ({ waiter, ...plans[i] }));
      for (const { waiter, leaves } of queue) if (leaves) waiter.drop();
      const order = queue.filter((each) => !each.leaves).sort((a, b) => b.priority - a.priority)
        .map((each) => each.waiter);
      while (order.length > 0) {
        held[Symbol.dispose]();
        assert.equal(woken(...order), "x".padEnd(order.length, "-"));
        held = order.shift().result();
      }
    });
    fc.assert(property, { seed: 1 });
  });

  test(`a ${name} refuses a priority that is misspelt or not whole`, () => {
    assert.throws(() => make()({ priorty: 1 }), /Did you mean "priority"/);
    assert.throws(() => make()({ priority: NaN }), /A priority must be a whole number/);
  });
}

test("an urgent request that fits passes a large one at once", () => {
  const semaphore = new Semaphore(3);
  poll(semaphore.acquire(2));
  const [large] = waiters(semaphore.acquire(3));
  assert.equal(poll(semaphore.acquire(1, { priority: 1 })).isHeld, true);
  assert.deepEqual([woken(large), semaphore.available], ["-", 0]);
});

test("the callback forms take a priority", async () => {
  const [mutex, semaphore, log] = [new Mutex(), new Semaphore(1), []];
  const held = [mutex.tryLock(), semaphore.tryAcquire()];
  const done = [0, 1].flatMap((priority) => [
    mutex.withLock(() => log.push(priority), { priority }).then(() => {}),
    semaphore.withPermit(() => log.push(priority), 1, { priority }).then(() => {}),
  ]);
  for (const guard of held) guard[Symbol.dispose]();
  await Promise.all(done);
  assert.deepEqual(log, [1, 1, 0, 0]);
});
