import assert from "node:assert/strict";
import { test } from "node:test";
import { join, never, now, sleep, timeout } from "@pendant/futures";
import { RateLimiter } from "@pendant/sync";
import { all } from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import fc from "fast-check";

test("a burst goes at once, the rest evenly, and idleness saves up only a burst", async () => {
  const limiter = new RateLimiter({ tokens: 10, per: 1000, burst: 2 });
  const times = await simulate(function* () {
    const times = [];
    for (let i = 0; i < 7; i++) {
      if (i === 4) yield* sleep(5000);
      yield* limiter.acquire();
      times.push(now());
    }
    return times;
  });
  assert.deepEqual(times, [0, 0, 100, 200, 5200, 5200, 5300]);
});

test("a wait that times out takes no token, and lets the next in", async () => {
  const limiter = new RateLimiter({ tokens: 1, per: 100, burst: 3 });
  const results = await simulate(async () => {
    await limiter.acquire(3);
    return await all([
      async () => (await timeout(limiter.acquire(3), 150)).ok,
      async () => (await timeout(limiter.acquire(), 120)).ok,
      async () => (await limiter.acquire(), now()),
      async () => (await sleep(110), limiter.tryAcquire()),
    ]);
  });
  assert.deepEqual(results, [false, false, 150, false]);
});

test("a token that join abandons goes to the next waiter", async () => {
  const limiter = new RateLimiter({ tokens: 1, per: 100 });
  const [, time] = await simulate(all([
    async () => await timeout(join(limiter.acquire(), never()), 10),
    async () => (await limiter.acquire(), now()),
  ]));
  assert.equal(time, 10);
});

test("no span of time has more than its rate and one burst", async () => {
  const ask = fc.tuple(fc.nat(300), fc.integer({ min: 1, max: 3 }), fc.nat(400));
  const property = fc.asyncProperty(fc.array(ask), async (asks) => {
    const [limiter, grants] = [new RateLimiter({ tokens: 3, per: 100, burst: 3 }), []];
    await simulate(all(asks.map(([start, count, patience]) =>
      function* () {
        yield* sleep(start);
        if ((yield* timeout(limiter.acquire(count), patience)).ok) grants.push([now(), count]);
      }
    )));
    assert.equal(grants.length > 0, asks.length > 0);
    grants.forEach(([from], i) => {
      let sum = 0;
      for (const [to, count] of grants.slice(i)) {
        assert.ok((sum += count) < 3.001 + (to - from) * 0.03);
      }
    });
  });
  await fc.assert(property, { seed: 1 });
});

test("a bad rate or count is refused", () => {
  assert.throws(() => new RateLimiter(), /`tokens` must be a whole number/);
  assert.throws(() => new RateLimiter({ tokens: 1, per: 0 }), /above 0 and finite/);
  assert.throws(() => new RateLimiter({ tokens: 1, per: 1, brust: 2 }), /Did you mean "burst"/);
  assert.throws(() => new RateLimiter({ tokens: 5, per: 1 }).acquire(2), /`burst` limits/);
});
