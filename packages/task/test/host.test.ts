import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { map, Notification, ready, ValueProvider } from "@pendant/futures";
import { noteHostTurn } from "@pendant/futures/internal";
import {
  all,
  fromPromise,
  PriorityExecutor,
  run,
  scope,
  sleep,
  withTimeout,
  yieldNow,
} from "@pendant/task";
import { CANCELLED, opened } from "./support.ts";

async function serve(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}/`;
}

for (const [name, executor] of [["default", undefined], ["priority", new PriorityExecutor()]]) {
  test(`on the ${name} executor a tree sees only its own async context`, async () => {
    const [storage, event] = [new AsyncLocalStorage(), new Notification()];
    function* watch(wait) {
      yield* wait;
      const seen = new Set([storage.getStore()]);
      yield* sleep(1);
      // Long enough to be put off for a host turn.
      for (const end = performance.now() + 10; performance.now() < end;) {
        seen.add(storage.getStore());
        yield* yieldNow();
      }
      return [...seen];
    }
    const begin = () => run(all([watch(event.wait())]), { executor });
    const trees = [storage.run("A", begin), storage.run("B", begin), begin()];
    await storage.run("waker", () => run(() => ready(event.notify()), { executor }));
    assert.deepEqual(await Promise.all(trees), [[["A"]], [["B"]], [[undefined]]]);
  });
}

const BUSY = {
  "a yielding task": (isOver) =>
    run(function* () {
      while (!isOver()) yield* yieldNow();
    }),
  "an always-ready task": (isOver) =>
    run(function* () {
      while (!isOver()) yield* ready();
    }),
  "a task that goes through promises": (isOver) =>
    run(function* () {
      while (!isOver()) yield* fromPromise(Promise.resolve());
    }),
  "a loop of new trees": async (isOver) => {
    while (!isOver()) await run(ready());
  },
  "a loop of awaits": async (isOver) => {
    while (!isOver()) await ready();
  },
  "a loop of awaits that wait": async (isOver) => {
    const provider = new ValueProvider();
    while (!isOver()) await Promise.all([provider.get().then(), provider.resolve()]);
  },
};

for (const [name, spin] of Object.entries(BUSY)) {
  test(`${name} leaves room for timers, sockets and other trees`, async (t) => {
    const url = await serve(t, (_, response) => response.end("served"));
    let isOver = false;
    const spinning = spin(() => isOver);
    await new Promise((resolve) => setTimeout(resolve, 5));
    const body = await run(function* () {
      const response = yield* fromPromise((signal) => fetch(url, { signal }));
      return yield* fromPromise(response.text());
    });
    isOver = true;
    await spinning;
    assert.equal(body, "served");
  });
}

test("a cancel aborts a real fetch, and the server sees the client go", async (t) => {
  const { promise: request, resolve } = Promise.withResolvers();
  const url = await serve(t, resolve);
  const running = run(fromPromise((signal) => fetch(url, { signal })));
  const { socket } = await request;
  const gone = new Promise((resolve) => socket.once("close", resolve));
  running.cancel();
  await assert.rejects(running, CANCELLED);
  await gone;
});

test("a timeout aborts the reading of a body through the scope's signal", async (t) => {
  const url = await serve(t, (_, response) => response.write("never ends"));
  let body;
  const running = run(scope(function* (s) {
    const response = yield* fromPromise(fetch(url, { signal: s.signal }));
    yield* withTimeout(fromPromise(body = response.text()), 5);
  }));
  await assert.rejects(running, { name: "TimeoutError" });
  await assert.rejects(body, { name: "AbortError" });
});

test("fromPromise is lazy, passes a rejection on, and aborts only on a cancel", async () => {
  const error = new Error("rejected");
  let seen;
  const task = fromPromise((signal) => (seen = signal, Promise.reject(error)));
  assert.equal(seen, undefined);
  await assert.rejects(run(task), error);
  assert.equal(seen.aborted, false);
});

test("a promise that settles after a cancel has what its function opened disposed", async () => {
  const [log, { promise, resolve }] = [[], Promise.withResolvers()];
  const open = () => promise.then(() => opened(log, "disposed"));
  await assert.rejects(run(withTimeout(fromPromise(open), 1)), { name: "TimeoutError" });
  resolve();
  await sleep(1);
  assert.deepEqual(log, ["disposed"]);
});

test("an awaited future is polled in the async context of its await", async () => {
  const storage = new AsyncLocalStorage();
  const read = async () => await map(sleep(1), () => storage.getStore());
  assert.deepEqual(await Promise.all([storage.run("A", read), storage.run("B", read)]), ["A", "B"]);
});

test("many busy trees share one slice, and all get their turn", async () => {
  const TREES = 400;
  let [steps, mostPerTurn, isOver] = [0, 0, false];
  const watch = () => {
    [mostPerTurn, steps] = [Math.max(mostPerTurn, steps), 0];
    if (!isOver) setImmediate(watch);
  };
  watch();
  await Promise.all(Array.from({ length: TREES }, () =>
    run(function* () {
      for (let i = 0; i < 3; i++) {
        steps++;
        for (const end = performance.now() + 0.2; performance.now() < end;);
        yield* yieldNow();
      }
    })));
  isOver = true;
  // Up to 128 steps come before a look at the clock, and only about ten fit in the slice.
  assert.ok(mostPerTurn < TREES / 2, `${mostPerTurn} steps in one turn`);
});

test("a few inputs all start before any resumes, however long each takes", async () => {
  const log = [];
  function* slow(name) {
    log.push(`${name} starts`);
    for (const end = performance.now() + 0.5; performance.now() < end;);
    yield* yieldNow();
    log.push(`${name} resumes`);
  }
  const names = [..."abcdefghijklmnop"];
  for (let round = 0; round < 20; round++) {
    await run(all(names.map(slow)));
    const expected = ["starts", "resumes"].flatMap((verb) => names.map((n) => `${n} ${verb}`));
    assert.deepEqual(log.splice(0), expected);
  }
});

test("the host has its turns while many slow inputs start", async () => {
  let [started, startedAtTurn] = [0, Infinity];
  await all(Array.from({ length: 500 }, () =>
    function* () {
      if (started++ === 0) setImmediate(() => startedAtTurn = started);
      for (const end = performance.now() + 0.2; performance.now() < end;);
      yield* ready();
    }));
  assert.ok(startedAtTurn < 250, `${startedAtTurn} started in one turn`);
});

test("a noted turn of the host does not excuse the busy work that follows it", async () => {
  let hasTurned = false;
  await new Promise((resolve) => setImmediate(resolve));
  noteHostTurn();
  setImmediate(() => hasTurned = true);
  for (let steps = 0; !hasTurned; steps++) {
    assert.ok(steps < 1000, "the host never had its turn");
    for (const end = performance.now() + 0.3; performance.now() < end;);
    await ready();
  }
});
