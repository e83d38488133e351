// Once a combinator has its outcome, the error of a child that it has cancelled does not replace it.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { map } from "@pendant/futures";
import { channel } from "@pendant/sync";
import * as task from "@pendant/task";
import { exploreSchedules, simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";
import { after, failAfter, failsOnCancel, hasErrors } from "./support.ts";

const { all, any, attempt, call, currentSignal, never, race, scope, shield, sleep } = task;
const { withTimeout } = task;
const E1 = new Error("late");

const LATE_FAILURES = {
  "an async function": () => async () => await never().catch(() => Promise.reject(E1)),
  "a shield": () => shield(failAfter(10, E1)),
  "a function under another": () => async () => await all([LATE_FAILURES["an async function"]()]),
  "a generator's child": () =>
    function* () {
      yield* call(LATE_FAILURES["an async function"]());
    },
};

const FAILED_CLEANUP = {
  "a deferred step": () => scope((s) => (s.defer(failAfter(1, E1)), never())),
  "a generator's using": () => failsOnCancel(E1),
  "a scope under a function": () => async () => await FAILED_CLEANUP["a deferred step"](),
};

const WINS = {
  race: (loser) => race([loser, after(5, "won")]),
  any: (loser) => any([loser, after(5, "won")]),
  "a scope": (loser) => scope((s) => (s.background(loser), after(5, "won"))),
  "a scope with a service": (loser) => scope((s) => (s.service(loser), after(5, "won"))),
};

/** How an HTTP client answers its signal. */
const client = (name) => () =>
  new Promise((_, reject) => {
    currentSignal().addEventListener("abort", () => reject(Object.assign(new Error(), { name })));
  });

for (const [name, win] of Object.entries(WINS)) {
  describe(name, () => {
    const printedByWin = (loser) =>
      printedBy(async () => assert.equal(await simulate(win(loser), { patience: 0 }), "won"));

    test("gives its value, and prints a late failure unless attempt took it", async () => {
      for (const [kind, loser] of Object.entries(LATE_FAILURES)) {
        assert.deepEqual(await printedByWin(loser()), [E1], kind);
        assert.deepEqual(await printedByWin(attempt(loser())), [], kind);
      }
    });

    test("prints nothing for an answer to the abort", async () => {
      for (const name of ["AbortError", "CanceledError"]) {
        assert.deepEqual(await printedByWin(client(name)), []);
      }
    });

    test("still fails with a failure of declared cleanup", async () => {
      for (const loser of Object.values(FAILED_CLEANUP)) {
        await assert.rejects(simulate(win(loser())), E1);
        await assert.rejects(simulate(win(attempt(loser()))), E1);
      }
    });
  });
}

test("withTimeout throws TimeoutError, with a late error as its cause", async () => {
  const timeOut = (work) => simulate(withTimeout(work, 5), { patience: 0 });
  for (const late of Object.values(LATE_FAILURES)) {
    await assert.rejects(timeOut(late()), { name: "TimeoutError", cause: E1 });
  }
  for (const cleanup of Object.values(FAILED_CLEANUP)) {
    await assert.rejects(timeOut(cleanup()), hasErrors("TimeoutError", E1));
  }
  const { name, cause } = await timeOut(client("CanceledError")).catch((error) => error);
  assert.deepEqual([name, cause.name], ["TimeoutError", "CanceledError"]);
});

test("a race loses no item while the input that took it cleans up", async () => {
  const reading = (receiver) => scope(async (s) => (s.defer(sleep(50)), await receiver.receive()));
  const bare = (receiver) => receiver.receive();
  const wrapped = (receiver) => async () => await reading(receiver);
  const PAIRS = [[reading, bare], [reading, reading], [wrapped, bare], [reading, wrapped]];
  for (const [first, second] of [...PAIRS, [(r) => withTimeout(reading(r), 99), reading]]) {
    await exploreSchedules(async ({ afterRun }) => {
      const [readings, commands] = [channel(1), channel(1)];
      afterRun(() => assert.deepEqual([readings.receiver.size, commands.receiver.size], [0, 1]));
      readings.sender.trySend("reading");
      const command = map(sleep(10), () => commands.sender.trySend("command"));
      const [got] = await all([
        race([first(readings.receiver), second(commands.receiver)]),
        command,
      ]);
      assert.equal(got, "reading");
    }, { runs: 5 });
  }
});

test("attempt does not hide the failure of a shield from a task that is cancelled", async () => {
  const shielded = function* () {
    yield* attempt(shield(function* () {
      yield* sleep(10);
      throw E1;
    }));
    yield* never();
  };
  await assert.rejects(simulate(task.withTimeout(shielded, 5)), {
    name: "TimeoutError",
    cause: E1,
  });
});
