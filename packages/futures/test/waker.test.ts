import assert from "node:assert/strict";
import { test } from "node:test";
import { FutureCore, FutureList, Waker } from "@pendant/futures";
import { CountingContext, refuses } from "./support.ts";

function holding(cx, reason = "something") {
  const waker = new Waker();
  waker.store(cx, reason);
  return waker;
}

function listOf(...names) {
  const [list, cores] = [new FutureList(), names.map((name) => new FutureCore(name))];
  for (const core of cores) list.push(core);
  return [list, ...cores];
}

function names(list) {
  const found = [];
  for (let core = list.first; core !== undefined; core = core.next) found.push(core.data);
  assert.deepEqual([list.size, list.isEmpty], [found.length, found.length === 0]);
  return found.join("");
}

test("a waker wakes once, and an empty or cleared one does nothing", () => {
  const cx = new CountingContext();
  const [woken, cleared] = [holding(cx), holding(cx)];
  cleared.clear();
  for (const waker of [woken, woken, cleared, new Waker()]) waker.wake();
  assert.deepEqual([cx.wakes, woken.isEmpty, cx.hasWakers], [1, true, false]);
});

test("storing the same task again only refreshes the reason", () => {
  const cx = new CountingContext();
  holding(cx, "old").store(cx, "new");
  assert.deepEqual(cx.waitReasons, ["new"]);
});

test("a waker that holds one task refuses another, and is unchanged", () => {
  const [first, second] = [new CountingContext("first"), new CountingContext("second")];
  const [slot, other] = [holding(first, "a button"), holding(second)];
  const message = /"first" waits on it for a button.*"second".*FutureList, or use tryStore/;
  refuses(() => slot.store(second, "x"), message);
  refuses(() => other.cloneInto(slot), message);
  assert.deepEqual([slot.tryStore(second, "x"), other.tryCloneInto(slot)], [false, false]);
  assert.equal(slot.reason, "a button");
  slot.wake();
  assert.deepEqual([first.wakes, second.wakes], [1, 0]);
});

test("a waker and its clone each wake the task", () => {
  const [cx, clone] = [new CountingContext(), new Waker()];
  const original = holding(cx, "data");
  original.cloneInto(clone, "an error");
  assert.deepEqual(cx.waitReasons, ["data", "an error"]);
  original.wake();
  assert.equal(clone.isEmpty, false);
  clone.wake();
  assert.equal(cx.wakes, 2);
});

test("cloning into a slot that holds the same task changes nothing", () => {
  const cx = new CountingContext();
  const [a, b] = [holding(cx, "a"), holding(cx, "b")];
  assert.ok(a.tryCloneInto(b, "other"));
  assert.deepEqual(cx.waitReasons, ["a", "b"]);
});

test("an empty waker cannot be cloned over a task", () => {
  const slot = holding(new CountingContext());
  assert.equal(new Waker().tryCloneInto(slot), false);
  refuses(() => new Waker().cloneInto(slot), /an empty waker/);
});

test("a task's other wakers stay armed through a wake, and are emptied when it ends", () => {
  const cx = new CountingContext();
  const wakers = ["a", "b", "c", "d"].map((reason) => holding(cx, reason));
  wakers[1].wake();
  wakers[3].clear();
  assert.deepEqual(cx.waitReasons, ["a", "c"]);
  cx.finish();
  assert.ok(wakers.every((waker) => waker.isEmpty));
});

test("a plain wake asks a core for a poll, and marking it ready promises a finish", () => {
  const [cx, core] = [new CountingContext(), new FutureCore()];
  assert.equal(core.pollReady(cx, "data"), false);
  core.wake();
  assert.equal(core.pollReady(cx, "data"), false);
  core.wakeAndMarkReady();
  assert.deepEqual([core.pollReady(cx, "data"), cx.wakes, cx.hasWakers], [true, 2, false]);
});

test("unlisting keeps a core's waker, and resetting empties it", () => {
  const [cx, [list, a, b]] = [new CountingContext(), listOf("a", "b")];
  for (const core of [a, b]) core.pollReady(cx, core.data);
  b.isReady = true;
  a.unlist();
  b.reset();
  assert.deepEqual([names(list), cx.waitReasons, b.isReady], ["", ["a"], false]);
});

test("a list is first in, first out, and anyone may leave it", () => {
  const [list, a, , c, , e] = listOf(..."abcde");
  assert.deepEqual([c, e, a, a].map((core) => list.remove(core)), [true, true, true, false]);
  list.push(c);
  list.pushFront(e);
  assert.equal(names(list), "ebdc");
  assert.equal(list.pop(), e);
  assert.equal(new FutureList().pop(), undefined);
});

test("pushIfEmpty admits only a first waiter", () => {
  const list = new FutureList();
  assert.deepEqual([..."ab"].map((name) => list.pushIfEmpty(new FutureCore(name))), [true, false]);
  assert.equal(names(list), "a");
});

test("a core can be in one list only", () => {
  const [[list, a], [other]] = [listOf("a"), listOf("b")];
  refuses(() => other.push(a), /in a list already.*unlist/);
  assert.deepEqual([other.remove(a), names(list), names(other)], [false, "a", "b"]);
});

test("resolving takes waiters out oldest first and marks them ready", () => {
  const [list, ...cores] = listOf(..."abc");
  const order = [];
  for (const core of cores) {
    const cx = new CountingContext();
    cx.wake = () => order.push(core.data);
    core.pollReady(cx, "a turn");
  }
  assert.ok(list.resolveOne());
  assert.deepEqual(cores.map((core) => core.isReady), [true, false, false]);
  list.resolveAll();
  assert.deepEqual([order, list.resolveOne()], [["a", "b", "c"], false]);
});
