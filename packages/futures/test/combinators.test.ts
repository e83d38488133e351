import assert from "node:assert/strict";
import { test } from "node:test";
import {
  advanceAll,
  FutureOrValue,
  join,
  map,
  never,
  ready,
  select,
  selectAll,
  timeout,
} from "@pendant/futures";
import { CountingContext, opening, park, Probe, refuses, Resource } from "./support.ts";

const BOOM = new Error("boom");
const cx = new CountingContext();
const probes = (count) => Array.from({ length: count }, () => new Probe());
const counts = (what, probes) => probes.map((probe) => probe[what]);

const COMBINATORS = {
  join: (...children) => join(...children),
  select: (...children) => select({ ...children }),
  selectAll: (...children) => selectAll({ ...children }),
};

for (const [name, combine] of Object.entries(COMBINATORS)) {
  test(`${name} refuses no children, and a child that is a task`, () => {
    refuses(() => combine(), /at least one future/);
    refuses(() => combine(ready(), (function* () {})()), /For tasks, use withTimeout, race or all/);
  });

  test(`${name} waits through its children's wakers, and drops them with itself`, () => {
    const [task, children, unpolled] = [new CountingContext(), probes(2), probes(2)];
    const future = park(combine(...children), task);
    assert.deepEqual(task.waitReasons, ["a probe", "a probe"]);
    future.drop();
    combine(...unpolled).drop();
    assert.deepEqual(counts("drops", [...children, ...unpolled]), [1, 1, 1, 1]);
    assert.equal(task.hasWakers, false);
  });

  test(`${name} throws a child's failure and drops the others`, () => {
    const children = probes(3);
    children[1].fail(BOOM);
    assert.throws(() => combine(...children).pend(cx), BOOM);
    assert.deepEqual(counts("drops", children), [1, 1, 1]);
  });

  test(`${name} drops every child even if dropping one throws`, () => {
    const last = new Probe();
    const future = combine({ pend: assert.fail, drop: () => assert.fail(BOOM) }, last);
    assert.throws(() => future.drop(), BOOM);
    assert.equal(last.drops, 1);
  });
}

test("join gives values in argument order, and never polls a finished child again", () => {
  const children = probes(3);
  const future = park(join(...children), cx);
  children[2].finish({ ok: false, error: BOOM });
  children[0].finish(undefined);
  park(future, cx);
  children[1].finish("b");
  assert.deepEqual(future.pend(cx), [undefined, "b", { ok: false, error: BOOM }]);
  assert.deepEqual(counts("polls", children), [2, 3, 2]);
});

test("an abandoned join disposes what its futures opened, however it is wrapped", () => {
  const values = [new Resource(), new Resource(), new Resource(), new Resource()];
  const [a, b, c, d] = values.map(opening);
  park(join(a, join(b), timeout(c, 1), selectAll({ d }), never()), cx).drop();
  assert.deepEqual(counts("disposals", values), [1, 1, 1, 1]);
});

test("an abandoned join leaves alone what was open already, or is not Pendant's", () => {
  const [borrowed, foreign] = [
    new Resource(),
    map(ready(), () => ({ [Symbol.dispose]: assert.fail })),
  ];
  park(join(ready(borrowed), opening(new Resource()), foreign, never()), cx).drop();
  assert.equal(borrowed.disposals, 0);
});

test("select stops polling at the first winner, and drops the losers", () => {
  const [a, b, c] = probes(3);
  b.finish("b");
  c.finish("c");
  assert.deepEqual(select({ a, b, c }).pend(cx), { key: "b", value: "b" });
  assert.deepEqual([counts("polls", [a, b, c]), counts("drops", [a, b, c])], [[1, 1, 0], [
    1,
    0,
    1,
  ]]);
});

test("selectAll reports every child that is ready in the same poll", () => {
  const [a, b, c] = probes(3);
  const future = park(selectAll({ a, b, c }), cx);
  c.finish(3);
  a.finish(undefined);
  assert.deepEqual(future.pend(cx), [{ key: "a", value: undefined }, { key: "c", value: 3 }]);
  assert.deepEqual(counts("drops", [a, b, c]), [0, 1, 0]);
});

test("a selectAll that fails disposes the values of that poll", () => {
  const value = new Resource();
  assert.throws(() => selectAll({ a: opening(value), b: new Probe().fail(BOOM) }).pend(cx), BOOM);
  assert.equal(value.disposals, 1);
});

test("map transforms a value once, and owns its child", () => {
  const [done, dropped] = probes(2);
  const future = park(map(done, (value) => value * 2), cx);
  done.finish(4);
  assert.equal(future.pend(cx), 8);
  map(dropped, assert.fail).drop();
  assert.equal(dropped.drops, 1);
  assert.throws(() => map(ready(), () => assert.fail(BOOM)).pend(cx), BOOM);
});

test("a slot goes from empty to pending to ready, and back when taken", () => {
  const [slot, probe] = [new FutureOrValue(), new Probe()];
  const state = () => [slot.isEmpty, slot.hasFuture, slot.hasValue];
  assert.deepEqual(state(), [true, false, false]);
  slot.set(probe);
  assert.deepEqual([slot.advance(cx), state()], [false, [false, true, false]]);
  probe.finish(undefined);
  assert.deepEqual([slot.advance(cx), slot.advance(cx), probe.polls], [true, true, 2]);
  assert.deepEqual([state(), slot.value], [[false, false, true], undefined]);
  slot.take();
  assert.deepEqual(state(), [true, false, false]);
});

test("a slot names the remedy when it is used too early", () => {
  refuses(() => new FutureOrValue().advance(cx), /empty.*set\(future\)/);
  refuses(() => new FutureOrValue(never()).value, /no value.*advance/);
  refuses(() => new FutureOrValue(never()).take(), /no value.*advance/);
});

test("setting or resetting a slot lets go of its future or value", () => {
  const [probe, value] = [new Probe(), new Resource()];
  const slot = new FutureOrValue(probe);
  slot.set(opening(value));
  slot.advance(cx);
  slot.reset();
  assert.deepEqual([probe.drops, value.disposals, slot.isEmpty], [1, 1, true]);
});

test("a failure leaves a slot empty", () => {
  const slot = new FutureOrValue(new Probe().fail(BOOM));
  assert.throws(() => slot.advance(cx), BOOM);
  assert.ok(slot.isEmpty);
});

test("advanceAll polls every slot, even after an unready one", () => {
  const children = probes(2);
  const slots = children.map((child) => new FutureOrValue(child));
  children[1].finish(2);
  assert.deepEqual([advanceAll(cx, ...slots), slots[1].hasValue], [false, true]);
  children[0].finish(1);
  assert.equal(advanceAll(cx, ...slots), true);
});
