import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { now, ready, select, timeout } from "@pendant/futures";
import { channel, CLOSED, EMPTY, timeoutOrClosed } from "@pendant/sync";
import {
  all,
  attempt,
  dump,
  never,
  Scope,
  scope,
  sleep,
  TaskLocal,
  withTimeout,
} from "@pendant/task";
import { mapSequence, merge, produce } from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";
import { after, failAfter, failsOnCancel, hasErrors, opened, parked } from "./support.ts";

const [E1, E2] = [new Error("one"), new Error("two")];
const inScope = (body, options?) => simulate(scope(body, options));

function* collect(receiver, items = []) {
  for (let item; (item = yield* receiver.receive()) !== CLOSED;) items.push(item);
  return items;
}

/** A sequence of the value of one task. */
const single = (s, work) =>
  produce(s, function* (emit) {
    yield* emit(yield* work());
  });

function* naturals(log = []) {
  try {
    for (let n = 0;; n++) yield log[0] = n;
  } finally {
    log.push("closed");
  }
}

/** Each runs all of `works` at once, and gives a sequence of their values. */
const KINDS = {
  produce: (s, works) =>
    produce(s, (emit) =>
      all(works.map((work) =>
        function* () {
          yield* emit(yield* work());
        }
      ))),
  "mapSequence in order": (s, works) => mapSequence(s, works, 4, (work) => work()),
  "mapSequence by completion": (s, works) =>
    mapSequence(s, works, 4, (work) => work(), { order: "completion" }),
  "merge of an array": (s, works) => merge(s, works.map((work) => single(s, work))),
  "merge of a sequence": (s, works) => merge(s, works.values().map((work) => single(s, work))),
};

for (const [kind, make] of Object.entries(KINDS)) {
  describe(`the checklist, for ${kind}`, () => {
    it("ends at once with no input, and gives one input", async () => {
      assert.deepEqual(await inScope((s) => collect(make(s, []))), []);
      assert.deepEqual(await inScope((s) => collect(make(s, [() => after(1, "a")]))), ["a"]);
    });

    it("gives earlier values, then the failure, which does not also fail the scope", async () => {
      const items = [];
      const works = [() => after(1, "a"), () => failAfter(2, E1), () => failAfter(3, E2)];
      const outcome = await inScope((s) => attempt(collect(make(s, works), items)));
      assert.deepEqual([items, outcome], [["a"], { ok: false, error: E1 }]);
    });

    it("reports several failures together", async () => {
      const works = [() => failAfter(1, E1), () => failsOnCancel(E2)];
      await assert.rejects(inScope((s) => collect(make(s, works))), hasErrors(E1, E2));
    });

    it("cancels the siblings of a failure, and joins them before it throws", async () => {
      const log = [];
      await inScope(function* (s) {
        yield* attempt(collect(make(s, [() => parked(log, "sibling", 5), () => failAfter(1, E1)])));
        assert.deepEqual(log, ["sibling"]);
      });
    });

    it("is cancelled and joined with its scope", async () => {
      const log = [];
      const works = [() => parked(log, "slow", 5), () => parked(log, "quick")];
      const program = withTimeout(scope((s) => collect(make(s, works))), 1);
      await assert.rejects(simulate(program), { name: "TimeoutError" });
      assert.deepEqual(log, ["quick", "slow"]);
    });

    it("stops its work when the receiver closes, and leaves no task behind", async () => {
      const log = [];
      await inScope(function* (s) {
        const receiver = make(s, [() => parked(log, "stopped", 5)]);
        yield* sleep(1);
        receiver.close();
        yield* sleep(6);
        assert.deepEqual([log, dump().tasks[0].children], [["stopped"], []]);
      });
    });

    it("lets stop() wait for its cleanup, and take the errors of that from the scope", async () => {
      const log = [];
      await inScope(function* (s) {
        const receiver = make(s, [() => parked(log, "stopped", 5), () => failsOnCancel(E1)]);
        yield* sleep(1);
        assert.deepEqual(yield* attempt(receiver.stop()), { ok: false, error: E1 });
        assert.deepEqual(log, ["stopped"]);
      });
    });

    it("reports a failure exactly once, wherever its reader is cancelled", async () => {
      await cancelAtEveryWait(function* (sim) {
        let [thrown, heard] = [0, 0];
        function* failing() {
          using _ = { [Symbol.dispose]: () => assert.fail(new Error(String(++thrown))) };
          yield* never();
        }
        const outcome = yield* attempt(scope(function* (s) {
          const receiver = make(s, [failing]);
          yield* attempt(sim.target(s.spawn(function* () {
            yield* sleep(1);
            if (!(yield* attempt(receiver.stop())).ok) heard++;
          })));
        }));
        assert.equal(heard + Number(!outcome.ok), thrown);
      });
    });

    it("fails the scope with a failure that nobody received", async () => {
      await assert.rejects(
        inScope(function* (s) {
          make(s, [() => failAfter(1, E1)]);
          yield* sleep(5);
        }),
        (error) => error === E1,
      );
    });

    it("has the task-locals of its maker, whoever receives", async () => {
      const local = new TaskLocal("unset");
      const works = [
        () => local.with("own", () => after(1, local.get())),
        () => after(2, local.get()),
      ];
      const items = await inScope(function* (s) {
        const receiver = yield* local.with("maker", () => ready(make(s, works)));
        return yield* local.with("reader", collect(receiver));
      });
      assert.deepEqual(items, ["own", "maker"]);
    });

    for (const victim of ["the program", "the reader"]) {
      it(`delivers or disposes each item once, wherever ${victim} is cancelled`, async () => {
        const program = (sim) =>
          scope(function* (s) {
            const [made, used] = [[], []];
            sim.afterRun(() => assert.deepEqual(used.sort(), made.sort()));
            const works = [2, 1, 1, 0].map((ms, id) =>
              function* () {
                yield* sleep(ms);
                made.push(id);
                return opened(used, id);
              }
            );
            const reader = s.spawn(function* () {
              using receiver = make(s, works);
              for (let item; (item = yield* receiver.receive()) !== CLOSED; yield* sleep(2)) {
                item[Symbol.dispose]();
              }
            });
            if (victim === "the reader") sim.target(reader);
            yield* attempt(reader);
          });
        for (const seed of [undefined, 1, 2]) await cancelAtEveryWait(program, { seed });
      });
    }
  });
}

describe("a sequence's receiver", () => {
  const ticks = (s, count, options?) =>
    produce(s, function* (emit) {
      for (let n = 0; n < count; n++) yield* emit(yield* after(10, n));
    }, options);

  it("loses nothing to timeouts and selects", async () => {
    await inScope(function* (s) {
      const receiver = ticks(s, 2);
      assert.equal((yield* timeout(receiver.receive(), 3)).ok, false);
      assert.equal(yield* timeoutOrClosed(receiver.receive(), 3), CLOSED);
      assert.equal((yield* select({ item: receiver.receive(), late: sleep(3) })).key, "late");
      assert.deepEqual(yield* collect(receiver), [0, 1]);
    });
  });

  it("holds the producer to its capacity, and serves tryReceive and receiveMany", async () => {
    await inScope(function* (s) {
      const receiver = ticks(s, 4, { capacity: 3 });
      assert.equal(receiver.tryReceive(), EMPTY);
      yield* sleep(100);
      assert.deepEqual([receiver.size, receiver.capacity], [3, 3]);
      assert.deepEqual(yield* receiver.receiveMany(), [0, 1, 2]);
      yield* sleep(1);
      assert.deepEqual([receiver.tryReceive(), receiver.tryReceive()], [3, CLOSED]);
    });
  });

  it("keeps the producer until the last clone closes, or one closes with an error", async () => {
    for (const error of [undefined, E1]) {
      const items = await inScope(function* (s) {
        const receiver = ticks(s, 2);
        const clone = receiver.clone();
        receiver.close(error);
        assert.equal(yield* receiver.clone().receive(), CLOSED);
        return yield* collect(clone);
      });
      assert.deepEqual(items, error ? [] : [0, 1]);
    }
  });

  it("works with for await, on a scope that an object owns", async () => {
    await using owned = new Scope();
    const items = [];
    const receiver = produce(owned, function* (emit) {
      for (const n of [1, 2]) yield* emit(n);
      throw E1;
    });
    await assert.rejects(async () => {
      for await (const n of receiver) items.push(n);
    }, E1);
    assert.deepEqual(items, [1, 2]);
  });

  it("lets a drain child finish the buffer after the scope is cancelled", async () => {
    const items = [];
    const program = scope(function* (s) {
      const receiver = ticks(s, Infinity, { capacity: 3 });
      s.spawn(function* () {
        yield* sleep(60);
        yield* collect(receiver, items);
      }, { drain: true });
      yield* never();
    });
    await assert.rejects(simulate(withTimeout(program, 50)), { name: "TimeoutError" });
    assert.deepEqual(items, [0, 1, 2]);
  });

  it("never looks like a clean end outside a scope that cut it short", async () => {
    for (const count of [1, Infinity]) {
      const escaped = await inScope((s) => after(15, ticks(s, count)));
      await assert.rejects(simulate(collect(escaped)), { name: "CancelledError" });
      await assert.rejects(Array.fromAsync(escaped), { name: "CancelledError" });
    }
  });

  it("gives a failure that comes after it closed to the scope's onError", async () => {
    const heard = [];
    await inScope(function* (s) {
      using _ = produce(s, () => failsOnCancel(E1));
      yield* sleep(1);
    }, { onError: (error) => heard.push(error) });
    assert.deepEqual(heard, [E1]);
  });

  it("does not take a thrown undefined for the end", async () => {
    const program = inScope((s) => collect(produce(s, () => failAfter(1, undefined))));
    await assert.rejects(program, /threw undefined/);
  });

  it("leaves nothing in a long-lived scope once it has been read", async () => {
    await inScope(function* (s) {
      for (let i = 0; i < 20; i++) {
        const receiver = produce(s, (emit) => emit(i));
        yield* sleep(1);
        yield* receiver.receive();
      }
      yield* sleep(1);
      assert.deepEqual(dump().tasks[0].children, []);
    });
  });

  it("refuses bad arguments at the call", async () => {
    const closed = await inScope((s) => ready(s));
    const { receiver } = channel(1);
    assert.throws(() => merge(closed, [receiver]), /scope that has closed/);
    assert.ok(receiver.isClosed);
    await using s = new Scope();
    assert.throws(() => produce(function* () {}), /needs the scope/);
    assert.throws(() => produce(s, after(1)), /needs a function/);
    assert.throws(() => produce(s, never, { capacity: 0 }), /capacity/);
    assert.throws(() => merge(s, [7]), /but got number/);
    assert.throws(() => merge(s, [ready()]), /yet to be waited for/);
    assert.throws(() => mapSequence(s, [], 0, ready), /limit/);
    assert.throws(() => mapSequence(s, [], 1, ready, { order: "any" }), /"completion"/);
  });
});

describe("merge", () => {
  it("gives items in the order they were made", async () => {
    const every = (s, ms) =>
      produce(s, function* (emit) {
        for (let i = 0; i < 3; i++) yield* emit(yield* after(ms, now() + ms));
      });
    const items = await inScope((s) => collect(merge(s, [every(s, 5), every(s, 7)])));
    assert.deepEqual(items, [5, 7, 10, 14, 15, 21]);
  });

  it("keeps each source's order under any schedule", async () => {
    await exploreSchedules(() =>
      scope(function* (s) {
        const text = (yield* collect(merge(s, ["abcd", "1234"]))).join("");
        assert.deepEqual([text.replace(/\d/g, ""), text.replace(/\D/g, "")], ["abcd", "1234"]);
      })
    );
  });

  it("reads each source one item ahead, and lets none starve another", async () => {
    const [a, b] = [[], []];
    await inScope(function* (s) {
      const merged = merge(s, [naturals(a), naturals(b)]);
      for (let i = 0; i < 100; i++) yield* after(1, yield* merged.receive());
    });
    assert.deepEqual([a, b], [[51, "closed"], [50, "closed"]]);
  });

  it("takes no more of an endless sequence of sources than its receiver calls for", async () => {
    const log = [];
    await inScope(function* (s) {
      const merged = merge(s, naturals(log).map((n) => [n, n]));
      for (let i = 0; i < 1000; i++) yield* after(1, yield* merged.receive());
    });
    assert.ok(log[0] < 600, `${log[0]} sources were taken`);
    assert.equal(log[1], "closed");
  });

  it("ends only when the outer and every inner sequence have", async () => {
    const items = await inScope((s) =>
      collect(merge(
        s,
        produce(s, function* (emit) {
          yield* emit(single(s, () => after(50, "slow")));
          yield* emit(yield* after(10, ["quick"]));
        }),
      ))
    );
    assert.deepEqual(items, ["quick", "slow"]);
  });

  it("closes every source wherever it is cancelled, even one it has not begun", async () => {
    for (const wrap of [(list) => list, (list) => filled(list)]) {
      await cancelAtEveryWait((sim) =>
        scope(function* (s) {
          const sources = [channel(1), channel(1)];
          sim.afterRun(() => assert.ok(sources.every(({ sender }) => sender.isClosed)));
          merge(s, wrap(sources.map(({ receiver }) => receiver)));
          yield* sleep(1);
        })
      );
    }
  });
});

function filled(items) {
  const { sender, receiver } = channel(items.length);
  for (const item of items) sender.trySend(item);
  return receiver;
}

describe("mapSequence", () => {
  const delays = [30, 10, 20, 5];

  it("gives results in input order, or as they finish", async () => {
    const results = (order) =>
      inScope((s) => collect(mapSequence(s, delays, 3, (ms, i) => after(ms, i), { order })));
    assert.deepEqual(await results(undefined), [0, 1, 2, 3]);
    assert.deepEqual(await results("completion"), [1, 3, 2, 0]);
  });

  it("keeps its order under any schedule", async () => {
    const items = [...Array(12).keys()];
    await exploreSchedules(() =>
      scope(function* (s) {
        assert.deepEqual(yield* collect(mapSequence(s, items, 4, (n) => after(n % 2, n))), items);
      })
    );
  });

  it("takes at most `limit` items ahead, behind a slow item or a slow reader", async () => {
    for (const slowItem of [0, undefined]) {
      const log = [];
      await inScope(function* (s) {
        mapSequence(s, naturals(log), 4, (n) => n === slowItem ? never() : ready(n));
        yield* sleep(100);
      });
      assert.deepEqual(log, [3, "closed"]);
    }
  });

  it("runs `limit` items at once, and any number with Infinity", async () => {
    const duration = (limit) =>
      inScope(function* (s) {
        yield* collect(mapSequence(s, Array(100).fill(10), limit, (ms) => sleep(ms)));
        return now();
      });
    assert.deepEqual([await duration(5), await duration(Infinity)], [200, 10]);
  });

  it("throws the failure of its source once the items under way have stopped", async () => {
    const log = [];
    const outcome = await inScope(function* (s) {
      const source = produce(s, function* (emit) {
        yield* emit("item");
        yield* failAfter(1, E1);
      });
      const { error } = yield* attempt(
        collect(mapSequence(s, source, 2, (i) => parked(log, i, 5))),
      );
      return [error, [...log]];
    });
    assert.deepEqual(outcome, [E1, ["item"]]);
  });

  it("gives each item to its function or disposes it, wherever it is cancelled", async () => {
    await cancelAtEveryWait((sim) =>
      scope(function* (s) {
        const used = [];
        const source = filled([0, 1, 2, 3].map((id) => opened(used, id)));
        sim.afterRun(() => assert.deepEqual(used.sort(), [0, 1, 2, 3]));
        mapSequence(s, source, 2, function* (item) {
          using _ = item;
          yield* sleep(1);
        });
        yield* sleep(5);
      })
    );
  });
});
