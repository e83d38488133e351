import assert from "node:assert/strict";
import { test } from "node:test";
import {
  BroadcastValueProvider,
  Notification,
  OptionalBroadcastValueProvider,
  OptionalValueProvider,
  PENDING,
  ProviderDisposedError,
  ValueListProvider,
  ValueProvider,
} from "@pendant/futures";
import { CountingContext, park, refuses, Resource } from "./support.ts";

const BOOM = new Error("boom");
const cx = new CountingContext();
const poll = (futures) => futures.map((future) => future.isPendable ? future.pend(cx) : "over");

function requests(...sizes) {
  const provider = new ValueListProvider();
  return [provider, sizes.map((size) => provider.get(size))];
}

test("a single provider serves one future at a time", () => {
  const provider = new ValueProvider();
  assert.equal(provider.hasFuture, false);
  provider.get();
  assert.deepEqual([provider.hasFuture, provider.tryGet()], [true, undefined]);
  refuses(() => provider.get(), /one future at a time.*tryGet/);
});

test("a single provider is free again after a resolve, even before the poll, or a drop", () => {
  const provider = new ValueProvider();
  const first = provider.get();
  provider.resolve(1);
  provider.get().drop();
  const third = provider.get();
  provider.resolve(3);
  assert.deepEqual(poll([first, third]), [1, 3]);
});

test("a value reaches a future made before it, and is otherwise not kept", () => {
  const [task, provider] = [new CountingContext(), new ValueProvider({ reason: "a reply" })];
  assert.equal(provider.resolve("early"), false);
  const future = park(provider.get(), task);
  assert.deepEqual(task.waitReasons, ["a reply"]);
  assert.equal(provider.resolve("on time"), true);
  assert.deepEqual([task.wakes, future.isComplete, future.pend(task)], [1, false, "on time"]);
});

test("what a callback opens for a future that is then dropped is disposed, and no more", () => {
  const [provider, old] = [new ValueListProvider(), new Resource()], values = [];
  const futures = [provider.get(() => new Resource()), provider.get(() => old)];
  provider.resolveAllMatching((make) => values[values.push(make()) - 1]);
  for (const future of futures) future.drop();
  assert.deepEqual(values.map((value) => value.disposals), [1, 0]);
});

test("a value given to a future that is then dropped stays its giver's", () => {
  const [provider, value] = [new ValueProvider(), new Resource()];
  const future = provider.get();
  provider.resolve(value);
  future.drop();
  assert.equal(value.disposals, 0);
});

test("a broadcast reaches the present futures, oldest first, and no later one", () => {
  const [provider, order] = [new BroadcastValueProvider(), []];
  const waits = [0, 1, 2].map((index) => {
    const task = new CountingContext();
    task.wake = () => order.push(index);
    return [park(provider.get(), task), task];
  });
  assert.equal(provider.resolve("x"), 3);
  assert.deepEqual(order, [0, 1, 2]);
  assert.deepEqual(waits.map(([future, task]) => future.pend(task)), ["x", "x", "x"]);
  park(provider.get(), cx);
});

test("dropping one of a broadcast's futures does not dispose the shared value", () => {
  const [provider, value] = [new BroadcastValueProvider(), new Resource()];
  const [kept, dropped] = [provider.get(), provider.get()];
  provider.resolve(value);
  dropped.drop();
  assert.deepEqual([kept.pend(cx), value.disposals], [value, 0]);
});

test("a notification finishes every present wait, and does not latch", () => {
  const notification = new Notification();
  const waits = [park(notification.wait(), cx), notification.wait()];
  assert.equal(notification.notify(), 2);
  assert.deepEqual(poll([...waits, notification.wait()]), [undefined, undefined, PENDING]);
});

for (const Kind of [ValueProvider, BroadcastValueProvider, ValueListProvider, Notification]) {
  const wait = (provider) => provider.get?.() ?? provider.wait();

  test(`disposing a ${Kind.name} fails its present and later waits`, () => {
    const [task, provider] = [new CountingContext(), new Kind()];
    const future = park(wait(provider), task);
    provider[Symbol.dispose]();
    assert.equal(task.wakes, 1);
    assert.throws(() => future.pend(task), ProviderDisposedError);
    assert.throws(() => wait(provider).pend(task), ProviderDisposedError);
  });

  test(`a ${Kind.name} can fail its waits and carry on`, () => {
    const provider = new Kind();
    const future = wait(provider);
    assert.equal(provider.reject(BOOM), 1);
    assert.throws(() => future.pend(cx), BOOM);
    park(wait(provider), cx).drop();
    assert.ok(provider.isEmpty);
  });
}

for (const Kind of [OptionalValueProvider, OptionalBroadcastValueProvider]) {
  test(`an ${Kind.name} gives undefined when it is cancelled or disposed`, () => {
    const provider = new Kind();
    const futures = [];
    for (
      const end of [
        () => provider.resolve(1),
        () => provider.cancel(),
        () => provider[Symbol.dispose](),
      ]
    ) {
      futures.push(provider.get());
      end();
    }
    assert.deepEqual(poll([...futures, provider.get()]), [1, undefined, undefined, undefined]);
  });
}

test("resolveIf shows the request, and leaves the future waiting on PENDING", () => {
  const provider = new ValueProvider();
  assert.equal(provider.resolveIf(assert.fail), false);
  const future = provider.get({ size: 8 });
  const offer = (free) => provider.resolveIf(({ size }) => size <= free ? size : PENDING);
  assert.deepEqual([offer(4), future.pend(cx)], [false, PENDING]);
  assert.deepEqual([offer(9), future.pend(cx)], [true, 8]);
});

test("a callback never sees the request of a dropped future", () => {
  const [provider, futures] = requests(1, 2, 3);
  futures[1].drop();
  assert.equal(provider.size, 2);
  assert.equal(provider.resolveAll((size) => size * 10), 2);
  assert.deepEqual([poll(futures), provider.isEmpty], [[10, "over", 30], true]);
});

test("resolveFirstMatching passes over refused requests, which keep their order", () => {
  const [provider, futures] = requests(9, 8, 2, 1);
  assert.ok(provider.resolveFirstMatching((size) => size < 5 ? "small" : PENDING));
  assert.equal(provider.resolveFirstMatching(() => PENDING), false);
  assert.ok(provider.resolveFirst("oldest"));
  assert.deepEqual(poll(futures), ["oldest", PENDING, "small", PENDING]);
});

test("resolveAllMatching resolves every accepted request and counts them", () => {
  const [provider, futures] = requests(1, 2, 3, 4);
  const seen = [];
  const count = provider.resolveAllMatching((n) => (seen.push(n), n % 2 ? PENDING : undefined));
  assert.deepEqual([count, seen], [2, [1, 2, 3, 4]]);
  assert.deepEqual(poll(futures), [PENDING, undefined, PENDING, undefined]);
});

test("resolving an empty list does nothing", () => {
  const [provider] = requests();
  assert.deepEqual([provider.resolveFirst(1), provider.resolveAll(assert.fail)], [false, 0]);
});

test("a provider refuses calls from its own callback, and is usable afterwards", () => {
  const [provider, [future]] = requests(1);
  const calls = [
    () => provider.get(2),
    () => provider.resolveFirst(2),
    () => provider.resolveAll(() => 2),
    () => provider.reject(BOOM),
    () => provider[Symbol.dispose](),
  ];
  for (const call of calls) refuses(() => provider.resolveAll(call), /own callback.*afterwards/);
  provider.resolveFirst("fine");
  assert.equal(future.pend(cx), "fine");
});

test("a callback that throws leaves its request and the later ones waiting", () => {
  const [provider, futures] = requests(1, 2, 3);
  assert.throws(() => provider.resolveAll((n) => n === 2 ? assert.fail(BOOM) : n), BOOM);
  assert.deepEqual(poll(futures), [1, PENDING, PENDING]);
});

test("a callback may drop the future it is asked about, and the next", () => {
  const [provider, futures] = requests(0, 1, 2, 3);
  const orphan = new Resource();
  const count = provider.resolveAllMatching((index) => {
    if (index !== 1) return index === 0 ? PENDING : index;
    futures[1].drop();
    futures[2].drop();
    return orphan;
  });
  assert.deepEqual([count, orphan.disposals], [1, 0]);
  assert.deepEqual(poll(futures), [PENDING, "over", "over", 3]);
});
