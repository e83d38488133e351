import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { ready } from "@pendant/futures";
import { all, attempt, fromPromise, never, Scope, scope, shield, sleep } from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";

const failureOf = (promise) => promise.then(() => assert.fail("it passed"), (error) => error);

describe("exploreSchedules", () => {
  function* lostUpdate() {
    let count = 0;
    function* increment() {
      yield* ready();
      const seen = count;
      yield* ready();
      count = seen + 1;
    }
    yield* all([increment, increment]);
    assert.equal(count, 2);
  }

  it("finds a race that the usual order hides, and gives a seed that replays it", async () => {
    await simulate(lostUpdate);
    const error = await failureOf(exploreSchedules(lostUpdate));
    assert.equal(error.name, "TrialError");
    assert.equal(error.cause.name, "AssertionError");
    assert.ok(error.message.startsWith(`Replay this failure with { seed: ${error.replay.seed} }`));
    await assert.rejects(simulate(lostUpdate, error.replay), { name: "AssertionError" });
    await assert.rejects(exploreSchedules(lostUpdate, error.replay), /schedule 1 of/);
  });

  it("reaches every order of three tasks, and the same ones each time", async () => {
    async function orders() {
      const seen = [];
      await exploreSchedules(function* () {
        let order = "";
        yield* all([..."abc"].map((name) => () => ready(order += name)));
        seen.push(order);
      }, { runs: 60 });
      return seen;
    }
    const seen = await orders();
    assert.deepEqual([seen.length, new Set(seen).size], [60, 6]);
    assert.deepEqual(await orders(), seen);
  });

  it("lets a promise settle before or after a task that is ready", async () => {
    const winners = new Set();
    await exploreSchedules(function* () {
      const order = [];
      yield* all([
        function* () {
          order.push(yield* fromPromise(Promise.resolve("promise")));
        },
        function* () {
          for (let i = 0; i < 10; i++) yield* ready();
          order.push("task");
        },
      ]);
      winners.add(order[0]);
    });
    assert.equal(winners.size, 2);
  });

  it("refuses a task, which could run only once, and a count of no runs", async () => {
    await assert.rejects(exploreSchedules(lostUpdate()), /needs a function/);
    await assert.rejects(exploreSchedules(lostUpdate, { runs: 0 }), /runs must be/);
  });
});

describe("cancelAtEveryWait", () => {
  const transfer = (protect) =>
    function* bank(sim) {
      const accounts = { from: 10, to: 0 };
      sim.afterRun(() => assert.equal(accounts.from + accounts.to, 10));
      yield* sleep(1);
      yield* protect(function* () {
        accounts.from -= 4;
        yield* ready();
        accounts.to += 4;
      }());
      yield* sleep(1);
    };

  it("finds the one wait, though it is ready, at which a cancel breaks an invariant", async () => {
    const program = transfer((task) => task);
    const error = await failureOf(cancelAtEveryWait(program));
    assert.equal(error.cause.name, "AssertionError");
    assert.match(error.message, /{ cancelAt: 3 }.*point 3 of 6:\n {2}bank: ready/);
    assert.match(error.message, /The latest wait was made by .*testing-trials\.test\.ts:\d+/);
    await assert.rejects(cancelAtEveryWait(program, error.replay), { message: error.message });
    assert.equal(await cancelAtEveryWait(program, { cancelAt: 2 }), 1);
  });

  it("passes once that wait is shielded", async () => {
    assert.ok(await cancelAtEveryWait(transfer(shield)) >= 5);
  });

  it("cancels before each wait, during it and after its wake", async () => {
    const runs = [];
    const count = await cancelAtEveryWait(function* (sim) {
      let reached = "first";
      sim.afterRun(({ ok }) => runs.push([reached, sim.clock.now(), sim.hasCancelled, ok]));
      yield* sleep(10);
      reached = "second";
      yield* ready();
      reached = "end";
    });
    assert.equal(count, 3);
    assert.deepEqual(runs, [
      ["end", 10, false, true],
      ["first", 0, true, false],
      ["first", 10, true, false],
      ["second", 10, true, false],
    ]);
  });

  it("cancels each target in turn, and leaves the other tasks running", async () => {
    const endings = new Set();
    await cancelAtEveryWait((sim) =>
      scope(function* (s) {
        const handles = [sim.target(s.spawn(sleep(1))), sim.target(s.spawn(sleep(2)))];
        const outcomes = yield* all([...handles, sleep(3)].map(attempt));
        endings.add(outcomes.map(({ ok }) => ok ? "done" : "cancelled").join());
      })
    );
    assert.deepEqual([...endings], [
      "done,done,done",
      "cancelled,done,done",
      "done,cancelled,done",
    ]);
  });

  it("reports a deadlock that only a cancel brings about, with the seed", async () => {
    const program = (sim) =>
      scope(function* (s) {
        const outcome = yield* attempt(sim.target(s.spawn(sleep(1))));
        if (!outcome.ok) yield* never();
      });
    const error = await failureOf(cancelAtEveryWait(program, { seed: 9, patience: 0 }));
    assert.equal(error.cause.name, "DeadlockError");
    assert.deepEqual(error.replay, { seed: 9, cancelAt: 1 });
  });

  it("reports a scope that only a cancel leaves open", async () => {
    const error = await failureOf(cancelAtEveryWait(function* () {
      const owned = new Scope();
      owned.background(never());
      yield* sleep(1);
      yield* owned.join();
    }));
    assert.equal(error.cause.name, "LeakError");
  });

  it("throws the failure of the undisturbed run as it is", async () => {
    await assert.rejects(
      cancelAtEveryWait(() => fromPromise(Promise.reject(new RangeError()))),
      RangeError,
    );
  });

  it("refuses to pass without having cancelled anything", async () => {
    await assert.rejects(cancelAtEveryWait(() => ready()), /without a wait/);
    await assert.rejects(cancelAtEveryWait(() => sleep(1), { cancelAt: 9 }), /has 2 points/);
    await assert.rejects(cancelAtEveryWait((sim) => sim.target(sleep(1))), /with cancel\(\)/);
  });
});
