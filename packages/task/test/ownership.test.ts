import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  join,
  map,
  ready,
  select,
  selectAll,
  share,
  timeout,
  ValueProvider,
} from "@pendant/futures";
import { broadcast, channel, Mutex, Synchronized, watch } from "@pendant/sync";
import { ThreadChannel } from "@pendant/sync/thread";
import {
  acquireRelease,
  all,
  allSettled,
  any,
  attempt,
  call,
  detach,
  fromIterable,
  fromPromise,
  Lazy,
  mapConcurrent,
  never,
  produce,
  race,
  retry,
  run,
  scope,
  shield,
  sleep,
  withTimeout,
} from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { after, failAfter, openAfter, opened, resource } from "./support.ts";

const broken = () => failAfter(10, new Error("sibling"));

/** Ways to pass on the value of the future that `get` makes. */
const WRAPPERS = {
  nothing: (get) => get(),
  function: (get) => get,
  generator: (get) =>
    function* () {
      return yield* get();
    },
  map: (get) => map(get(), (value) => value),
  timeout: (get) => timeout(get(), 100),
  select: (get) => select({ only: get() }),
  selectAll: (get) => selectAll({ only: get() }),
  join: (get) => join(get(), ready()),
  attempt: (get) => attempt(get),
  withTimeout: (get) => withTimeout(get, 100),
  shield: (get) => shield(get),
  call: (get) => call(get),
  retry: (get) => retry(get),
  scope: (get) => scope(get),
  all: (get) => all([all([get]), sleep(1)]),
  allSettled: (get) => allSettled([get]),
  any: (get) => any([get, never]),
  mapConcurrent: (get) => mapConcurrent([1], 1, get),
};

/** Ways to abandon a value that has been produced. */
const ABANDONERS = {
  "a failure in all": (work) => all([work, broken]),
  "a timeout": (work) => withTimeout(allSettled([work, never]), 10),
  "a lost race": (work) => race([shield(all([work, sleep(20)])), after(10, "won")]),
  "a failed scope": (work) => scope((s) => (s.spawn(broken), call(work))),
};

/** Each holds a resource that `open` makes, and gives a function that makes a future for it. */
const HOLDERS = {
  "whoever opened it before": (open) => {
    const value = open();
    return () => ready(value);
  },
  "a scope": (open, s) => () => map(ready(), () => s.use(open())),
  "a watch": (open) => () => map(ready(), () => watch(open()).value),
  "a synchronized value": (open) => () =>
    map(ready(), () => [open()].find((v) => new Synchronized(v))),
  "a broadcast": (open) => () => map(ready(), () => [open()].find((v) => !broadcast(1).send(v))),
  "share()": (open) => () => map(ready(), () => share(open())),
  "a task that opens it meanwhile"(open, s) {
    const provider = new ValueProvider();
    s.spawn(map(sleep(1), () => provider.resolve(open())));
    return () => provider.get();
  },
  "a handle that the child makes": (open, s) => () => s.spawn(map(sleep(1), open)).join(),
  "a tree from run": (open) => () => fromPromise(() => run(() => ready(open()))),
  "code that is detached": (open) => () => map(ready(), () => detach(open)),
  "a Lazy": (open) => () => new Lazy(() => ready(open())).get(),
  "a user, who made it": (_, __, log) => () => map(sleep(1), () => resource(log, "disposed")),
};

/** Abandons the value of `hold` in every way, and gives how often it was disposed in each. */
async function* disposals(hold) {
  for (const [wrapper, wrap] of Object.entries(WRAPPERS)) {
    for (const [abandoner, abandon] of Object.entries(ABANDONERS)) {
      const log = [];
      const count = await simulate(scope(function* (s) {
        yield* attempt(abandon(wrap(hold(() => opened(log, "disposed"), s, log))));
        return log.length;
      }));
      yield [count, `${wrapper}, abandoned by ${abandoner}`];
    }
  }
}

describe("an abandoned value is spared, however it is wrapped, if it is held by", () => {
  for (const [holder, hold] of Object.entries(HOLDERS)) {
    test(holder, async () => {
      for await (const [count, how] of disposals(hold)) assert.equal(count, 0, how);
    });
  }
});

test("a resource that a child opened is disposed once, however it is wrapped", async () => {
  const makers = [
    (open) => () => map(sleep(1), open),
    (open) => () => fromPromise(async () => await open()),
    (_, __, log) => () => acquireRelease(() => sleep(1), () => log.push("released")),
  ];
  for (const make of makers) {
    for await (const [count, how] of disposals(make)) assert.equal(count, 1, how);
  }
});

test("an item goes back to the front of its channel, however its receive is wrapped", async () => {
  const { generator: _, retry: __, mapConcurrent: ___, ...passive } = WRAPPERS;
  for (const [wrapper, wrap] of Object.entries(passive)) {
    for (const [abandoner, abandon] of Object.entries(ABANDONERS)) {
      const { sender, receiver } = channel(2);
      for (const item of [1, 2]) sender.trySend(item);
      await simulate(attempt(abandon(wrap(() => receiver.receive()))));
      assert.deepEqual(
        await receiver.receiveMany(),
        [1, 2],
        `${wrapper}, abandoned by ${abandoner}`,
      );
    }
  }
});

test("a sequence's item and a watched value go back too", async () => {
  await simulate(scope(async (s) => {
    const [items, changes] = [fromIterable(s, [1, 2]), watch("up").subscribe()];
    await attempt(all([items.receive(), changes.receive(), broken]));
    assert.deepEqual([await items.receive(), changes.tryReceive()], [1, "up"]);
  }));
});

test("a future that could not give its item back is refused before it takes one", async () => {
  const thread = new ThreadChannel(64);
  thread.trySend(Uint8Array.of(1));
  const refusal = { name: "UsageError", message: /could not give it back.*select/ };
  assert.throws(() => join(thread.receive(), never()), refusal);
  await assert.rejects(run(all([() => timeout(thread.receive(), 1), never])), refusal);
  assert.deepEqual(thread.tryReceive(), Uint8Array.of(1));
});

test("what was opened before a combinator began is its opener's, and later its own", async () => {
  const [early, late] = [new Mutex(), new Mutex()];
  const { receiver } = channel(1);
  await simulate(function* () {
    const guard = yield* early.lock();
    yield* attempt(all([ready(guard), ready(receiver), late.lock(), broken]));
    yield* timeout(join(ready(guard), late.lock(), never()), 1);
    yield* select({ first: ready(), guard: ready(guard) });
  });
  assert.deepEqual([early.isLocked, receiver.isClosed, late.isLocked], [true, false, false]);
});

test("a scope owns the value that it takes from its own handle", async () => {
  const log = [];
  await simulate(attempt(all([scope((s) => s.spawn(openAfter(1, log, "disposed"))), broken])));
  assert.deepEqual(log, ["disposed"]);
});

test("a value is disposed once though it comes twice, or its scope has disposed it", async () => {
  const log = [];
  let twice;
  const uses = scope((s) => after(1, s.use(opened(log, "used"))));
  const inputs = [() => after(1, twice = opened(log, "twice")), () => after(1, twice), uses];
  await simulate(attempt(all([...inputs, broken])));
  assert.deepEqual(log, ["used", "twice"]);
});

test("nothing is disposed for the shape of what holds it", async () => {
  const log = [];
  for (
    const hold of [(value) => ({ key: "a", value }), (value) => ({ ok: true, value }), Array.of]
  ) {
    await simulate(attempt(all([() => after(1, hold(opened(log, "disposed"))), broken])));
    const { sender, receiver } = channel(1);
    sender.trySend(hold(opened(log, "disposed")));
    receiver.close();
  }
  assert.deepEqual(log, []);
});

test("a promise that two waits share keeps its value, though one has started it", async () => {
  const [log, { promise, resolve }] = [[], Promise.withResolvers()];
  let shared;
  const open = () => shared ??= promise.then(() => opened(log, "disposed"));
  const hasty = timeout(fromPromise(open), 1).then(), patient = fromPromise(open).then();
  await hasty;
  resolve();
  await patient;
  assert.deepEqual(log, []);
});

test("a race does not dispose its result because a loser had it too", async () => {
  const log = [];
  let value;
  const winner = () => after(2, value = opened(log, "disposed"));
  assert.equal(await simulate(race([winner, shield(() => after(3, value))])), value);
  assert.deepEqual(log, []);
});

test("a sequence spares what was opened before it, and hands on what it opened", async () => {
  const locks = Array.from({ length: 4 }, () => new Mutex());
  await simulate(scope(async (s) => {
    await fromIterable(s, locks.slice(1).map((lock) => lock.tryLock())).receive();
    const fresh = produce(s, async (emit) => await emit(await locks[0].lock()));
    await sleep(1);
    await attempt(all([async () => await fresh.receive(), broken]));
  }));
  assert.deepEqual(locks.map((lock) => lock.isLocked), [false, true, true, true]);
});

test("what a plain function opens for the task that it gives is disposed with the result", async () => {
  const log = [];
  const open = (name) => () => ready(opened(log, name));
  const inputs = [retry(open("retried")), mapConcurrent([1, 2], 1, (n) => open(`item ${n}`)())];
  await simulate(attempt(all([...inputs, broken])));
  assert.deepEqual(log.sort(), ["item 1", "item 2", "retried"]);
});
