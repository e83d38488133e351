import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";
import { boxed, failed, Future, never, PENDING, ready, unwrap, Waker } from "@pendant/futures";
import { CountingContext, park, Probe, refuses, Resource } from "./support.ts";

const BOOM = new Error("boom");
const flags = (future) => [future.isPendable, future.isComplete];

test("the suite runs against the source, unless the build is asked for", () => {
  const entry = process.env.PENDANT_TEST_BUILT ? /dist\/mod\.js$/ : /src\/mod\.ts$/;
  assert.match(import.meta.resolve("@pendant/futures"), entry);
});

test("a future is pendable until a poll takes its value, and then complete", () => {
  const [cx, probe] = [new CountingContext(), new Probe()];
  assert.deepEqual([flags(probe), probe.polls], [[true, false], 0]);
  park(probe, cx).finish(7);
  assert.deepEqual([flags(probe), probe.polls, cx.wakes], [[true, false], 1, 1]);
  assert.equal(probe.pend(cx), 7);
  assert.deepEqual(flags(probe), [false, true]);
});

test("an empty future is neither pendable nor complete, and cannot be polled", () => {
  const empty = Future.empty();
  empty.drop();
  assert.deepEqual(flags(empty), [false, false]);
  refuses(() => empty.pend(new CountingContext()), /empty.*Replace it/);
});

test("extra polls of a pending future are harmless", () => {
  const [cx, probe] = [new CountingContext(), new Probe()];
  for (let i = 0; i < 3; i++) park(probe, cx);
  assert.deepEqual(cx.waitReasons, ["a probe"]);
  probe.finish(1);
  assert.equal(cx.wakes, 1);
});

test("polling a finished future names the remedy", () => {
  const [cx, future] = [new CountingContext(), ready(1)];
  future.pend(cx);
  refuses(() => future.pend(cx), /already given its result.*call the operation again/);
});

test("a dropped future is abandoned once, wakes nobody and cannot be polled", () => {
  const cx = new CountingContext();
  const probe = park(new Probe(), cx);
  probe.drop();
  probe.drop();
  probe.finish(1);
  assert.deepEqual([probe.drops, cx.wakes, flags(probe)], [1, 0, [false, false]]);
  refuses(() => probe.pend(cx), /was dropped.*Call the operation again/);
});

test("a value stays valid when its future is dropped afterwards", () => {
  const future = ready(new Resource());
  const value = future.pend(new CountingContext());
  future.drop();
  assert.equal(value.disposals, 0);
});

test("a ready value that is never delivered stays its owner's", () => {
  const value = new Resource();
  ready(value).drop();
  assert.equal(value.disposals, 0);
});

test("undefined, null and false are values like any other", () => {
  for (const value of [undefined, null, false, 0]) {
    assert.equal(ready(value).pend(new CountingContext()), value);
  }
});

test("a failure is thrown from the poll, cleans up and completes the future", () => {
  const probe = new Probe().fail(BOOM);
  assert.throws(() => probe.pend(new CountingContext()), BOOM);
  assert.deepEqual([probe.drops, flags(probe)], [1, [false, true]]);
  assert.throws(() => failed(BOOM).pend(new CountingContext()), BOOM);
});

test("a second task is refused, without harm to the first, until the first has ended", () => {
  const [first, second] = [new CountingContext("first"), new CountingContext("second")];
  const probe = park(new Probe(), first);
  refuses(() => probe.pend(second), /"first" is already waiting.*"second".*once for each/);
  assert.ok(first.hasWakers);
  first.finish();
  park(probe, second).finish(1);
  assert.deepEqual([first.wakes, second.wakes], [0, 1]);
});

test("never waits with a reason, and lets go of its task when dropped", () => {
  const cx = new CountingContext();
  const future = park(never(), cx);
  assert.deepEqual(cx.waitReasons, ["never()"]);
  future.drop();
  assert.equal(cx.hasWakers, false);
});

test("boxed makes any object with pend a full future", async () => {
  assert.equal(await boxed({ pend: () => 5 }), 5);
  const future = ready();
  assert.equal(boxed(future), future);
});

test("a box drops its pollable when abandoned, but not after a value", () => {
  const cx = new CountingContext();
  let drops = 0;
  const finished = boxed({ pend: () => 1, drop: () => drops++ });
  finished.pend(cx);
  finished.drop();
  assert.deepEqual([drops, finished.isComplete], [0, true]);
  boxed({ pend: () => PENDING, drop: () => drops++ }).drop();
  assert.equal(drops, 1);
});

test("boxed refuses promises, tasks and nothing", () => {
  for (const wrong of [Promise.resolve(), (function* () {})(), undefined, 3]) {
    refuses(() => boxed(wrong), /Expected a future.*withTimeout.*fromPromise/);
  }
});

test("unwrap gives a result's value or throws its error", () => {
  assert.equal(unwrap({ ok: true, value: 1 }), 1);
  assert.throws(() => unwrap({ ok: false, error: BOOM }), BOOM);
});

test("await gives the value once the future is woken, polling only then", async () => {
  const probe = new Probe();
  const promise = probe.then((value) => value + 1);
  await new Promise((resolve) => setImmediate(resolve));
  probe.finish(1);
  assert.equal(probe.polls, 1);
  assert.deepEqual([await promise, probe.polls], [2, 2]);
});

test("catch and finally behave as a promise's do", async () => {
  assert.equal(await failed(BOOM).catch((error) => error), BOOM);
  let calls = 0;
  assert.equal(await ready(1).finally(() => calls++), 1);
  const probe = new Probe();
  const late = probe.finally(() => calls++);
  probe.fail(BOOM);
  await assert.rejects(late, BOOM);
  assert.equal(calls, 2);
});

test("a second await rejects, whether the first has finished or not", async () => {
  const probe = new Probe();
  const first = probe.then();
  await assert.rejects(async () => await probe, /already waiting/);
  probe.finish(1);
  assert.equal(await first, 1);
  await assert.rejects(async () => await probe, /already given its result/);
});

test("dropping an awaited future rejects the await instead of hanging it", async () => {
  const probe = new Probe();
  const waiting = probe.then();
  probe.drop();
  await assert.rejects(waiting, /was dropped/);
});

test("a future that gives PENDING with no waker is reported", async () => {
  await assert.rejects(async () => await boxed({ pend: () => PENDING }), /without storing a waker/);
});

test("a future that wakes its own task is polled once more", async () => {
  let polls = 0;
  const pend = (cx) => ++polls === 3 ? polls : (cx.wake(), cx.wake(), PENDING);
  assert.equal(await boxed({ pend }), 3);
});

test("the wakers that an await leaves armed are emptied when it ends", async () => {
  const waker = new Waker();
  await boxed({ pend: (cx) => waker.store(cx, "left over") });
  assert.ok(waker.isEmpty);
});

test("iterating a future outside a task says how to wait instead", () => {
  refuses(() => [...ready(1)], /only inside a generator task.*await/);
  refuses(() => ready(1)[Symbol.iterator]().next(), /only inside a generator task/);
});

test("a loop of ready awaits leaves room for the host's timers", async () => {
  let fired = false;
  setTimeout(() => fired = true, 1);
  for (let spins = 0; !fired; spins++) {
    assert.ok(spins < 50_000_000);
    await ready();
  }
});
