// Work that many tasks share, and resources from other libraries.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { describe, test } from "node:test";
import { now, select, timeout } from "@pendant/futures";
import { Mutex } from "@pendant/sync";
import * as task from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";
import { after, failAfter } from "./support.ts";

const { acquireRelease, all, allSettled, attempt, call, currentSignal, detach, fromPromise } = task;
const { Lazy, never, run, scope, shield, sleep, TaskLocal, timeLeft, withTimeout } = task;
const E1 = new Error("one");

describe("detach", () => {
  test("keeps its caller's cancel from the work, by await and by yield*, on either clock", async () => {
    for (const start of [run, (work) => simulate(work, { patience: 0 })]) {
      let shared;
      const begin = () => shared = detach(async () => (await sleep(20), currentSignal().aborted));
      const CALLERS = [async () => (begin(), await never()), function* () {
        begin();
        yield* never();
      }];
      for (const caller of CALLERS) {
        await start(async () => {
          assert.equal((await attempt(withTimeout(caller, 1))).error.name, "TimeoutError");
          assert.equal(await shared, false);
        });
      }
    }
  });

  test("keeps simulated time and the user's context, and no task-local or deadline", async () => {
    const [storage, local] = [new AsyncLocalStorage(), new TaskLocal("none")];
    const read =
      async () => (await sleep(3_600_000), [now(), storage.getStore(), local.get(), timeLeft()]);
    const program = withTimeout(
      local.with("set", () => storage.run("user", () => detach(read))),
      1e9,
    );
    assert.deepEqual(await simulate(program, { patience: 0 }), [
      3_600_000,
      "user",
      "none",
      Infinity,
    ]);
  });
});

describe("a Lazy", () => {
  /** Gives the number of its run after 100 ms, unless that is one of `failing`. */
  function counted(log, ...failing) {
    return new Lazy(async () => {
      const number = log.push("started");
      await sleep(100).catch((error) => (log.push("cancelled"), Promise.reject(error)));
      if (failing.includes(number)) throw E1;
      return number;
    });
  }

  test("runs once for callers of every kind, and keeps its value", () =>
    exploreSchedules(async () => {
      const log = [], lazy = counted(log);
      const values = await all([lazy.get(), async () => await lazy.get(), function* () {
        return (yield* select({ value: lazy.get(), never: never() })).value;
      }]);
      assert.deepEqual([values, await lazy.get(), log, now()], [[1, 1, 1], 1, ["started"], 100]);
    }, { runs: 10 }));

  test("goes on when each caller has left, so short deadlines cannot starve it", () =>
    simulate(async () => {
      const log = [], lazy = counted(log);
      while (!(await attempt(withTimeout(async () => await lazy.get(), 30))).ok);
      assert.deepEqual([log, now()], [["started"], 100]);
    }));

  test("gives a failure to those waiting, and does not keep it", () =>
    simulate(async () => {
      const lazy = counted([], 1);
      const errors = (await allSettled([lazy.get(), lazy.get()])).map(({ error }) => error);
      assert.deepEqual([errors, await lazy.get()], [[E1, E1], 2]);
    }));

  test("prints a failure that nobody is left to hear, once", async () => {
    const program = async () => (await timeout(counted([], 1).get(), 1), await sleep(200));
    assert.deepEqual(await printedBy(() => simulate(program)), [E1]);
  });

  test("starts again after a reset, also for those who were waiting", () =>
    simulate(async () => {
      const log = [], lazy = counted(log);
      const [value] = await all([lazy.get(), async () => (await sleep(10), lazy.reset())]);
      assert.deepEqual([value, now()], [log.lastIndexOf("started") + 1, 110]);
      assert.deepEqual(log.toSorted(), ["cancelled", "started", "started"]);
      lazy.reset();
      assert.equal(await lazy.get(), 4);
    }));

  test("releases what its work opened at a reset and at its disposal, which waits for that", () =>
    simulate(async () => {
      const log = [];
      const release = async (number) => (await sleep(5), log.push(number));
      let opens = 0;
      const lazy = new Lazy(() => acquireRelease(() => after(1, ++opens), release));
      await lazy.get();
      lazy.reset();
      await lazy.get();
      await lazy[Symbol.asyncDispose]();
      assert.deepEqual(log, [1, 2]);
      await assert.rejects(async () => await lazy.get(), /has been disposed/);
    }));

  test("cancels and joins its work when it is disposed, wherever the program is", () =>
    cancelAtEveryWait(({ afterRun }) => {
      const bus = new Mutex();
      afterRun(() => assert.equal(bus.isLocked, false));
      return scope(async (s) => {
        await timeout(s.use(new Lazy(() => bus.withLock(() => sleep(100)))).get(), 10);
      });
    }));

  test("has the context of its constructor, and nothing of a caller's", async () => {
    const [storage, local] = [new AsyncLocalStorage(), new TaskLocal("none")];
    const read = async () => await [storage.getStore(), local.get(), timeLeft()];
    const lazy = storage.run("module", () => new Lazy(read));
    const request = () => run(withTimeout(local.with("tenant", () => lazy.get()), 1e6));
    assert.deepEqual(await storage.run("request", request), ["module", "none", Infinity]);
    assert.throws(() => new Lazy(Promise.resolve()), /needs a function/);
  });
});

describe("acquireRelease", () => {
  /** A pool that takes no signal. */
  function pool() {
    const state = { opened: 0, released: 0 };
    const open = () => detach(async () => (await sleep(10), ++state.opened));
    const release = async () => (await sleep(1), state.released++);
    return { state, lease: () => acquireRelease(open, release) };
  }

  const USES = {
    "await using": (lease) => async () => {
      await using _ = await lease();
      await sleep(5);
    },
    "s.use in a generator": (lease) =>
      scope(function* (s) {
        s.use(yield* lease());
        yield* sleep(5);
      }),
    "all, beside a failure": (lease) => attempt(all([lease(), lease, failAfter(15, E1)])),
  };
  for (const [name, use] of Object.entries(USES)) {
    test(`releases exactly once wherever it is cancelled, with ${name}`, () =>
      cancelAtEveryWait((sim) =>
        scope(async (s) => {
          const { state, lease } = pool();
          await attempt(sim.target(s.spawn(use(lease))));
          await sleep(100);
          assert.equal(state.released, state.opened);
          assert.ok(sim.hasCancelled || state.opened > 0);
        }), { patience: 0 }));
  }

  test("does not wait for open after a cancel, aborts it, and releases a late resource", async () => {
    const [log, { promise, resolve }] = [[], Promise.withResolvers()];
    const open = (signal) => (signal.onabort = () => log.push("aborted"), promise);
    await attempt(withTimeout(acquireRelease(open, (client) => log.push(client)), 1));
    resolve("client");
    await sleep(1);
    assert.deepEqual(log, ["aborted", "client"]);
  });

  test("releases once however often it is asked, and throws what open or release throws", async () => {
    let releases = 0;
    const lease = await acquireRelease(() => after(1, "client"), () => releases++);
    await all([lease.release(), lease.release()]);
    await lease[Symbol.asyncDispose]();
    assert.deepEqual([lease.value, releases], ["client", 1]);
    await assert.rejects(acquireRelease(() => failAfter(1, E1), assert.fail).then(), E1);
    const broken = await acquireRelease(() => Promise.resolve(), () => Promise.reject(E1));
    await assert.rejects(broken.release().then(), E1);
    assert.throws(() => acquireRelease(Promise.resolve(), () => {}), /two functions/);
  });
});

test("timeLeft gives the nearest deadline that can cancel the caller", () =>
  simulate(async () => {
    const seen = {};
    const note = (where) => () => (seen[where] = timeLeft(), sleep(0));
    const work = scope(async (s) => {
      await call(note("at once"));
      await sleep(30);
      await withTimeout(note("a longer limit"), 1000);
      await withTimeout(note("a shorter limit"), 5);
      await s.spawn(note("a child"));
      await s.service(note("a service"));
      await shield(note("a shield"));
      await withTimeout(fromPromise(async () => await note("fromPromise")()), 9);
      s.defer(note("cleanup"));
      await never().catch(() => note("after it")());
    });
    await withTimeout(work, 100);
    await call(note("outside"));
    assert.deepEqual(seen, {
      "at once": 100,
      "a longer limit": 70,
      "a shorter limit": 5,
      "a child": 70,
      "a service": Infinity,
      "a shield": Infinity,
      fromPromise: 9,
      "after it": 0,
      cleanup: Infinity,
      outside: Infinity,
    });
  }));
