import assert from "node:assert/strict";
import { EventEmitter, getEventListeners } from "node:events";
import { PassThrough } from "node:stream";
import { describe, it } from "node:test";
import { setTimeout as delay } from "node:timers/promises";
import { timeout } from "@pendant/futures";
import { CLOSED, watch } from "@pendant/sync";
import { dump, never, run, Scope, scope, sleep } from "@pendant/task";
import { fromEvents, fromIterable, mapSequence } from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";
import { after, opened, resource } from "./support.ts";

const E1 = new Error("one");
const inScope = (body) => simulate(scope(body), { patience: 50_000 });

describe("fromIterable", () => {
  it("iterates a socket that has a receive and a close of its own", async () => {
    const socket = {
      receive: () => Promise.resolve("by receive"),
      close() {},
      async *[Symbol.asyncIterator]() {
        yield "by iteration";
      },
    };
    await using s = new Scope();
    assert.deepEqual(await Array.fromAsync(fromIterable(s, socket)), ["by iteration"]);
  });

  it("waits for a watcher as a future, so that simulated time can move", () =>
    inScope(function* (s) {
      const level = watch(0);
      const levels = fromIterable(s, level.subscribe());
      assert.equal(yield* levels.receive(), 0);
      assert.match(String(dump()), /a watched value/);
      yield* sleep(5);
      level.set(1);
      assert.equal(yield* levels.receive(), 1);
    }));

  it("gives the items of each kind of source, and then its failure", async () => {
    async function* failing() {
      yield* [1, 2];
      throw E1;
    }
    await using s = new Scope();
    const web = new ReadableStream({ start: (to) => [to.enqueue(1), to.enqueue(2), to.close()] });
    for (const source of [new Set([1, 2]), web, fromIterable(s, [1, 2])]) {
      assert.deepEqual(await Array.fromAsync(fromIterable(s, source)), [1, 2]);
    }
    const doubled = mapSequence(s, failing, 1, function* (n) {
      yield* sleep(0);
      return n * 2;
    });
    assert.deepEqual([await doubled.receive(), await doubled.receive()], [2, 4]);
    await assert.rejects(doubled.receive().then(), E1);
  });

  it("feeds mapSequence in order from an async source, under any schedule", async () => {
    await exploreSchedules(() =>
      scope(function* (s) {
        const results = mapSequence(
          s,
          async function* () {
            yield* [2, 0, 1, 0];
          },
          3,
          (ms, index) => after(ms, `${index}:${ms}`),
        );
        for (const expected of ["0:2", "1:0", "2:1", "3:0", CLOSED]) {
          assert.equal(yield* results.receive(), expected);
        }
      })
    );
  });

  it("loses no chunk of a Node stream to a timeout", async () => {
    const stream = new PassThrough({ encoding: "utf8" });
    await run(scope(function* (s) {
      const chunks = fromIterable(s, stream);
      assert.equal((yield* timeout(chunks.receive(), 2)).ok, false);
      stream.end("late");
      assert.deepEqual([yield* chunks.receive(), yield* chunks.receive()], ["late", CLOSED]);
    }));
  });

  it("closes an idle Node stream and an idle web stream, read from or not", async () => {
    for (const ms of [0, 2]) {
      let isCancelled = false;
      const node = new PassThrough();
      const web = new ReadableStream({ cancel: () => void (isCancelled = true) });
      await run(scope(function* (s) {
        fromIterable(s, node);
        fromIterable(s, web);
        yield* sleep(ms);
      }));
      assert.deepEqual([node.destroyed, isCancelled], [true, true]);
    }
  });

  it("aborts a generator's signal, and waits for its cleanup", async () => {
    let isCleanedUp = false;
    await run(scope(function* (s) {
      const items = fromIterable(s, async function* (signal) {
        try {
          yield "first";
          await delay(3_600_000, undefined, { signal });
        } finally {
          isCleanedUp = await delay(2, true);
        }
      });
      yield* items.receive();
      yield* sleep(2);
    }));
    assert.ok(isCleanedUp);
  });

  it("reports an error in the source's cleanup", async () => {
    async function* source() {
      using _ = resource([], "", E1);
      for (;;) yield 1;
    }
    await assert.rejects(inScope((s) => fromIterable(s, source).receive()), E1);
  });

  it("reports a source that cannot be stopped, after the grace period", async () => {
    async function* stuck() {
      yield await new Promise(() => {});
    }
    const program = scope((s) => timeout(fromIterable(s, stuck).receive(), 1));
    await assert.rejects(simulate(program, { patience: 0 }), { name: "GraceError" });
  });

  it("ends the generator and accounts for each item, wherever it is cancelled", async () => {
    await cancelAtEveryWait((sim) =>
      scope(function* (s) {
        const [made, used] = [[], []];
        let isRunning = false;
        sim.afterRun(() => assert.deepEqual([used.sort(), isRunning], [made, false]));
        const items = fromIterable(s, async function* () {
          isRunning = true;
          try {
            for (;;) yield opened(used, made.push(made.length + 1));
          } finally {
            isRunning = await false;
          }
        });
        (yield* items.receive())[Symbol.dispose]();
        yield* sleep(1);
      })
    );
  });

  it("points to produce when it is given a task", async () => {
    function* task() {
      yield* never();
    }
    for (const source of [task, task()]) {
      await assert.rejects(inScope((s) => fromIterable(s, source).receive()), /use produce\(\)/);
    }
  });
});

describe("fromEvents", () => {
  it("listens from the call, picks from the arguments, and ends on an event", async () => {
    await using s = new Scope();
    const emitter = new EventEmitter();
    const firsts = fromEvents(s, emitter, "data", { endOn: ["close"] });
    const pairs = fromEvents(s, emitter, "data", { endOn: ["close"], pick: (...args) => args });
    emitter.emit("data", 1, "a");
    emitter.emit("data", 2, "b");
    emitter.emit("close");
    assert.deepEqual(emitter.eventNames(), []);
    assert.deepEqual(await Array.fromAsync(firsts), [1, 2]);
    assert.deepEqual(await Array.fromAsync(pairs), [[1, "a"], [2, "b"]]);
  });

  it("takes an EventTarget, and fails on its error event", async () => {
    await using s = new Scope();
    const target = new EventTarget();
    const [pings, errors] = [fromEvents(s, target, "ping"), fromEvents(s, target, "error")];
    target.dispatchEvent(new Event("ping"));
    target.dispatchEvent(new Event("error"));
    assert.deepEqual([(await pings.receive()).type, (await errors.receive()).type], [
      "ping",
      "error",
    ]);
    await assert.rejects(pings.receive().then(), /sent the event "error"/);
    assert.deepEqual(getEventListeners(target, "ping"), []);
  });

  it("throws an emitter's error after the events before it", async () => {
    await using s = new Scope();
    const emitter = new EventEmitter();
    const events = fromEvents(s, emitter, "data");
    emitter.emit("data", 1);
    emitter.emit("error", E1);
    assert.equal(events.tryReceive(), 1);
    assert.throws(() => events.tryReceive(), E1);
  });

  it("fails after the buffered events when it overflows", async () => {
    await using s = new Scope();
    const emitter = new EventEmitter();
    const events = fromEvents(s, emitter, "data", { capacity: 2 });
    for (const n of [1, 2, 3, 4]) emitter.emit("data", n);
    assert.deepEqual(emitter.eventNames(), []);
    assert.deepEqual(await events.receiveMany(), [1, 2]);
    await assert.rejects(events.receive().then(), { name: "OverflowError", message: /2 "data"/ });
  });

  it("fails the scope with an overflow that nobody received", async () => {
    const emitter = new EventEmitter();
    const program = inScope(function* (s) {
      fromEvents(s, emitter, "data");
      yield* sleep(1);
      for (let n = 0; n <= 1024; n++) emitter.emit("data", n);
    });
    await assert.rejects(program, { name: "OverflowError" });
  });

  it("goes on after an overflow that onOverflow takes", async () => {
    await using s = new Scope();
    const [emitter, excess] = [new EventEmitter(), []];
    const events = fromEvents(s, emitter, "n", { capacity: 1, onOverflow: (n) => excess.push(n) });
    for (const n of [1, 2]) emitter.emit("n", n);
    assert.equal(events.tryReceive(), 1);
    emitter.emit("n", 3);
    assert.deepEqual([events.tryReceive(), excess], [3, [2]]);
  });

  it("removes its listeners when the receiver closes, and wherever it is cancelled", async () => {
    await cancelAtEveryWait((sim) =>
      scope(function* (s) {
        const [emitter, disposed] = [new EventEmitter(), []];
        sim.afterRun(() => assert.deepEqual([emitter.eventNames(), disposed], [[], ["unread"]]));
        const events = fromEvents(s, emitter, "data", { endOn: ["close"] });
        emitter.emit("data", opened(disposed, "unread"));
        yield* sleep(1);
        events.close();
        yield* sleep(1);
        assert.deepEqual(emitter.eventNames(), []);
      })
    );
  });

  it("refuses a source without events, and a closed scope, without listening", async () => {
    const [s, emitter] = [new Scope(), new EventEmitter()];
    assert.throws(() => fromEvents(s, {}, "data"), /needs an EventTarget/);
    assert.throws(() => fromEvents(s, emitter, "data", { endOn: "close" }), /lists of event names/);
    await s.join();
    assert.throws(() => fromEvents(s, emitter, "data"), /scope that has closed/);
    assert.deepEqual(emitter.eventNames(), []);
  });
});
