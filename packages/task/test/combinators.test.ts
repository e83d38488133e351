import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  BroadcastValueProvider,
  join,
  map,
  now,
  ready,
  select,
  timeout,
  ValueProvider,
} from "@pendant/futures";
import {
  all,
  allSettled,
  any,
  attempt,
  call,
  CancelledError,
  mapConcurrent,
  never,
  race,
  retry,
  run,
  scope,
  shield,
  TaskLocal,
  withTimeout,
} from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import {
  after,
  cancelAfter,
  cancelAt,
  CANCELLED,
  complete,
  failAfter,
  failsOnCancel,
  hasErrors,
  openAfter,
  opened,
  parked,
} from "./support.ts";

const [E1, E2] = [new Error("one"), new Error("two")];
const ok = (value) => ({ ok: true, value });
const bad = (error) => ({ ok: false, error });
const failsWith = (check) => (outcome) => assert.ok(check(outcome.error), String(outcome.error));
const gives = (value) => (outcome) => assert.deepEqual(outcome, ok(value));
const failsFirst = failsWith((error) => error === E1);
const isRefused = failsWith((error) => /at least one/.test(error.message));

const LIKE_ALL = { empty: gives([]), one: gives([1]), failures: failsFirst, cancels: true };
const CHECKLIST = {
  all: { combine: all, ...LIKE_ALL },
  mapConcurrent: {
    combine: (works) =>
      mapConcurrent(works, 8, (work) => typeof work === "function" ? work() : work),
    ...LIKE_ALL,
  },
  allSettled: {
    combine: allSettled,
    empty: gives([]),
    one: gives([ok(1)]),
    failures: gives([bad(E2), bad(E1)]),
    cancels: false,
  },
  race: { combine: race, empty: isRefused, one: gives(1), failures: failsFirst, cancels: true },
  any: {
    combine: any,
    empty: isRefused,
    one: gives(1),
    failures: failsWith(hasErrors(E1, E2)),
    cancels: false,
  },
};

const asAsync = (work) => async () => await call(work);

const STYLES = {
  generators: (works) => works,
  "async functions": (works) => works.map(asAsync),
  "a mix": (works) => works.map((work, index) => index % 2 ? work : asAsync(work)),
};

const ROWS = Object.entries(CHECKLIST).flatMap((row) =>
  Object.entries(STYLES).map((style) => [...row, ...style])
);

for (const [name, { combine: plain, empty, one, failures, cancels }, style, restyle] of ROWS) {
  describe(`${name} of ${style}`, () => {
    const combine = (works) => plain(restyle(works));
    const outcomeOf = (works) => simulate(attempt(combine(works)));

    test("with no input", async () => empty(await outcomeOf([])));

    test("with one input", async () => one(await outcomeOf([after(1, 1)])));

    test("with several failures", async () => {
      failures(await outcomeOf([failAfter(2, E2), failAfter(1, E1)]));
    });

    test(`${cancels ? "cancels and joins" : "spares"} the siblings of a failure`, async () => {
      const log = [];
      function* sibling() {
        try {
          log.push(yield* after(10, "finished"));
        } finally {
          log.push(yield* after(1, "cleaned"));
        }
      }
      await outcomeOf([sibling(), failAfter(1, E1)]);
      assert.deepEqual(log, cancels ? ["cleaned"] : ["finished", "cleaned"]);
    });

    test("passes a cancel to every child, and waits for them", async () => {
      const log = [];
      const tree = combine([parked(log, "slow", 5), parked(log, "quick")]);
      await assert.rejects(cancelAt(1, tree), CANCELLED);
      assert.deepEqual(log, ["quick", "slow"]);
    });

    test("reports the errors of cleanup after a cancel", async () => {
      const tree = combine([failsOnCancel(E2), scope((s) => (s.defer(failAfter(1, E1)), never()))]);
      await assert.rejects(cancelAt(1, tree), hasErrors(E2, E1));
    });

    test("gives its value if the children succeed in spite of a cancel", async () => {
      one(ok(await cancelAt(1, combine([shield(after(5, 1))]))));
    });

    test("disposes a value that it must abandon", async () => {
      const log = [];
      const tree = combine([openAfter(1, log, "disposed"), failsOnCancel(E1)]);
      await assert.rejects(cancelAt(5, tree), E1);
      assert.deepEqual(log, ["disposed"]);
    });

    test("starts its inputs in order, each with its own task-locals", async () => {
      const [local, log] = [new TaskLocal("unset"), []];
      function* read() {
        log.push(local.get());
        yield* after(1);
      }
      await simulate(local.with("parent", combine([local.with("first", read), read()])));
      // In a mix, the async function's `await` comes a microtask after the generator's start.
      assert.deepEqual(style === "a mix" ? log.sort() : log, ["first", "parent"]);
    });
  });
}

test("all gives values in the order of its inputs, from any iterable", async () => {
  assert.deepEqual(await complete(all(new Set([after(3, "a"), after(1, "b")]))), ["a", "b"]);
});

test("an abandoned result is disposed through the wrappers of other combinators", async () => {
  const log = [];
  const inner = all([
    attempt(openAfter(0, log, "a")),
    timeout(map(ready(), () => opened(log, "b")), 1),
  ]);
  const shared = () => ready([opened(log, "in an array of the user's")]);
  await assert.rejects(complete(all([inner, shared, failAfter(1, E1)])), E1);
  assert.deepEqual(log, ["b", "a"]);
});

test("an input iterator that throws stops the children already started", async () => {
  const log = [];
  function* inputs() {
    yield parked(log, "cleaned");
    throw E1;
  }
  await assert.rejects(complete(mapConcurrent(inputs(), 4, (work) => work)), E1);
  await assert.rejects(complete(all(inputs())), E1);
  assert.deepEqual(log, ["cleaned"]);
});

test("race waits for its losers, and disposes what they still give", async () => {
  const log = [];
  const losers = [parked(log, "cleaned", 5), shield(openAfter(10, log, "disposed"))];
  assert.equal(await complete(race([...losers, after(1, "winner")])), "winner");
  assert.deepEqual(log, ["cleaned", "disposed"]);
});

test("allSettled throws the failures that a cancel keeps it from giving", async () => {
  await assert.rejects(cancelAfter(5, allSettled([failAfter(1, E1), never()])).finish(), E1);
});

test("any gives the first success, past earlier failures", async () => {
  assert.equal(await complete(any([failAfter(1, E1), after(5, "b"), never()])), "b");
});

test("mapConcurrent pulls lazily, keeps to its limit and orders its results", async () => {
  let [pulled, running, most] = [0, 0, 0];
  function* items() {
    while (pulled < 50) yield pulled++;
  }
  const results = await complete(mapConcurrent(items(), 3, function* (item, index) {
    assert.equal(pulled, index + 1);
    most = Math.max(most, ++running);
    yield* after(1 + item * 7 % 5);
    running--;
    return item * 2;
  }));
  assert.deepEqual(results, Array.from({ length: 50 }, (_, i) => i * 2));
  assert.equal(most, 3);
});

test("after a failure mapConcurrent takes no new item, and closes its input", async () => {
  const log = [];
  function* items() {
    try {
      for (let i = 0; i < 10; i++) yield (log.push(`pulled ${i}`), i);
    } finally {
      log.push("closed");
    }
  }
  const jobs = [() => after(1), () => shield(after(10)), () => failAfter(1, E1)];
  await assert.rejects(complete(mapConcurrent(items(), 2, (i) => jobs[i]())), E1);
  assert.deepEqual(log, ["pulled 0", "pulled 1", "pulled 2", "closed"]);
});

test("an endless map of items that never wait can be timed out", async () => {
  const endless = { [Symbol.iterator]: () => ({ next: () => ({ done: false, value: 0 }) }) };
  const task = mapConcurrent(endless, 2, function* () {});
  await assert.rejects(run(withTimeout(task, 5)), { name: "TimeoutError" });
});

test("mapConcurrent refuses a limit that could not work", () => {
  for (const limit of [0, -1, 1.5, NaN]) {
    assert.throws(() => mapConcurrent([], limit, ready), /whole number from 1 to Infinity/);
  }
});

describe("retry", () => {
  async function timesOfAttempts(options) {
    const times = [];
    const task = retry((attempt) => (times.push(now()), failAfter(0, attempt)), options);
    await assert.rejects(complete(task), (error) => error === times.length);
    return times;
  }

  test("doubles its delay up to the most, then throws the latest error", async () => {
    const options = { retries: 4, minDelay: 10, maxDelay: 50, jitter: 0 };
    assert.deepEqual(await timesOfAttempts(options), [0, 10, 30, 70, 120]);
    assert.deepEqual(await timesOfAttempts({ retries: 0 }), [0]);
  });

  test("multiplies by a log-normal jitter, and clamps afterwards", async () => {
    for (const [angle, delays] of [[0, [20, 40]], [0.5, [10, 10]]]) {
      // These make the normal variable exactly 1, or -1.
      const draws = [1 - Math.exp(-0.5), angle];
      const random = () => draws.reverse()[1];
      const [, a, b] = await timesOfAttempts({
        retries: 2,
        minDelay: 10,
        jitter: Math.LN2,
        random,
      });
      assert.deepEqual([a, b - a].map(Math.round), delays);
    }
  });

  test("never overflows its delay, however many attempts there are", async () => {
    const times = await timesOfAttempts({ retries: 1100, minDelay: 1, maxDelay: 1 });
    assert.equal(times.at(-1), 1100);
  });

  test("stops when told that an error is final", async () => {
    assert.equal((await timesOfAttempts({ shouldRetry: (error) => error < 2 })).length, 2);
  });

  test("retries a synchronous throw, and reports each retry", async () => {
    const log = [];
    const onRetry = (...report) => log.push(report);
    const task = retry((attempt) => {
      if (attempt === 1) throw E1;
      return ready("value");
    }, { jitter: 0, onRetry });
    assert.equal(await complete(task), "value");
    assert.deepEqual(log, [[E1, 1, 100]]);
  });

  test("does not retry its own cancel, but another task's is an ordinary failure", async () => {
    let attempts = 0;
    const failing = (error) => retry(() => (attempts++, failAfter(1, error)));
    await assert.rejects(cancelAfter(50, failing(E1)).finish(), CANCELLED);
    await assert.rejects(complete(failing(new CancelledError("other"))), CANCELLED);
    assert.equal(attempts, 1 + 6);
  });

  test("refuses a task in place of a function, and bad settings", () => {
    assert.throws(() => retry(after(1)), /needs a function/);
    assert.throws(() => retry(ready, { minDelay: NaN }), /minDelay must be 0 or more/);
  });
});

test("a value that a handle or another waiter holds is not disposed with the whole", async () => {
  const [log, provider] = [[], new BroadcastValueProvider()];
  await complete(scope(function* (s) {
    const handle = s.spawn(openAfter(0, log, "handle"));
    const joined = join(timeout(provider.get(), 99), select({ h: handle.join() }), never());
    const inputs = [handle, provider.get(), joined, openAfter(0, log, "ours")];
    provider.resolve(opened(log, "broadcast"));
    yield* attempt(withTimeout(all(inputs), 10));
  }));
  assert.deepEqual(log, ["ours"]);
});

test("attempt lets go of its future if it is cancelled before it starts", async () => {
  const provider = new ValueProvider();
  await complete(race([ready(), attempt(provider.get())]));
  assert.equal(provider.hasFuture, false);
});
