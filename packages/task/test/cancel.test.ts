import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { Notification, now, ready, ValueProvider } from "@pendant/futures";
import { never, run, scope, shield, sleep, withTimeout } from "@pendant/task";
import {
  after,
  cancelAfter,
  CANCELLED,
  failAfter,
  failsOnCancel,
  hasErrors,
  parked,
  resource,
  start,
} from "./support.ts";

test("a caller does not carry on after its helper waits in a finally", async () => {
  const log = [];
  const tree = cancelAfter(5, function* () {
    yield* parked(log, "cleaned", 1);
    log.push("after");
  });
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, ["cleaned"]);
});

test("finally and using run innermost first, and catch sees nothing", async () => {
  const log = [];
  function* level(depth) {
    using _ = resource(log, `using ${depth}`);
    try {
      yield* depth === 0 ? never() : level(depth - 1);
    } catch {
      log.push("caught");
    } finally {
      yield* after(1);
      log.push(`finally ${depth}`);
    }
  }
  await assert.rejects(cancelAfter(0, level(1)).finish(), CANCELLED);
  assert.deepEqual(log, ["finally 0", "using 0", "finally 1", "using 1"]);
});

test("an error in cleanup is reported, and no outer catch resumes the task", async () => {
  const [error, log] = [new Error("cleanup"), []];
  const tree = cancelAfter(0, function* () {
    try {
      yield* failsOnCancel(error);
    } catch {
      log.push("caught");
    }
  });
  await assert.rejects(tree.finish(), (thrown) => thrown === error);
  assert.deepEqual(log, []);
});

test("a task that was woken but has not resumed is still cancelled, however deep", async () => {
  const [event, log] = [new Notification(), []];
  const tree = start(scope(() =>
    withTimeout(function* () {
      yield* event.wait();
      log.push("after");
    }, 100)
  ));
  event.notify();
  tree.cancel();
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, []);
});

test("a task that cancels itself stops at its next wait, even a ready one", async () => {
  for (const enclose of [(work) => work, scope, (work) => withTimeout(work, 1000)]) {
    const log = [];
    const running = run(enclose(function* () {
      running.cancel();
      log.push("before");
      yield* ready();
      log.push("after");
    }));
    await assert.rejects(running, CANCELLED);
    assert.deepEqual(log, ["before"]);
  }
});

test("work cancelled before it starts never runs, and its future is dropped", async () => {
  const provider = new ValueProvider();
  const running = [run(() => assert.fail("ran")), run(shield(provider.get()))];
  for (const promise of running) promise.cancel();
  for (const promise of running) await assert.rejects(promise, CANCELLED);
  assert.equal(provider.hasFuture, false);
});

test("a second cancel does not cut cleanup short", async () => {
  const log = [];
  const tree = cancelAfter(0, parked(log, "cleaned", 10));
  tree.advance(5);
  tree.cancel();
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, ["cleaned"]);
});

test("two steps of cleanup both run in defer or shield, wherever the cancel lands", async () => {
  for (const at of [1, 15, 25]) {
    const log = [];
    const cleanup = function* () {
      log.push(yield* after(10, "first"));
      log.push(yield* after(10, "second"));
    };
    const deferred = scope(function* (s) {
      s.defer(cleanup);
      yield* sleep(10);
    });
    const shielded = function* () {
      try {
        yield* shield(sleep(10));
      } finally {
        yield* shield(cleanup);
      }
    };
    for (const work of [deferred, shielded]) {
      await cancelAfter(at, work).finish().catch((e) => assert.equal(e.name, "CancelledError"));
    }
    assert.deepEqual(log, ["first", "second", "first", "second"]);
  }
});

test("a cancel cuts short a finally that was entered normally, as documented", async () => {
  const log = [];
  const tree = cancelAfter(5, function* () {
    try {
      log.push("work");
    } finally {
      log.push(yield* after(10, "cleanup"));
    }
  });
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, ["work"]);
});

test("a shield's value is given, and the cancel lands at the next wait", async () => {
  for (const next of [() => ready(), () => scope(() => assert.fail("entered"))]) {
    const log = [];
    const tree = cancelAfter(5, function* () {
      log.push(yield* shield(after(10, "value")));
      yield* next();
      log.push("after");
    });
    await assert.rejects(tree.finish(), CANCELLED);
    assert.deepEqual(log, ["value"]);
  }
});

test("a shield that fails after a cancel is reported, not caught", async () => {
  const error = new Error("late");
  const tree = cancelAfter(5, function* () {
    try {
      yield* shield(failAfter(10, error));
    } catch {
      return "caught";
    }
  });
  await assert.rejects(tree.finish(), (thrown) => thrown === error);
});

test("cleanup may use scopes and timeouts of its own", async () => {
  const log = [];
  const tree = cancelAfter(0, function* () {
    try {
      yield* never();
    } finally {
      log.push(yield* withTimeout(scope((s) => s.spawn(after(5, "flushed"))), 10));
    }
  });
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, ["flushed"]);
});

test("past the grace period a stuck task is named, and its callers still unwind", async () => {
  const log = [];
  function* stuck() {
    try {
      yield* parked(log, "never finishes", Infinity);
    } finally {
      log.push(`caller at ${now()}`);
    }
  }
  const tree = cancelAfter(
    0,
    scope(function* (s) {
      s.spawn(parked(log, "quick", 20));
      s.spawn(stuck);
      yield* never();
    }),
    { grace: 100 },
  );
  await assert.rejects(tree.finish(), { name: "GraceError", task: "stuck", waitingFor: ["sleep"] });
  assert.deepEqual(log, ["quick", "caller at 100"]);
  assert.equal(tree.clock.now(), 100);
});

test("an abandoned generator and its callees still release what needs no wait", async () => {
  const log = [];
  function* callee() {
    using _ = resource(log, "callee");
    try {
      yield* never();
    } finally {
      yield* shield(() => assert.fail("started"));
    }
  }
  const tree = cancelAfter(0, function* () {
    using _ = resource(log, "stuck");
    try {
      yield* never();
    } finally {
      using _ = resource(log, "cleanup");
      yield* (function* () {
        using _ = resource(log, "between");
        yield* callee();
      })();
      log.push("carried on");
    }
  });
  await assert.rejects(tree.finish(), { name: "GraceError" });
  assert.deepEqual(log, ["callee", "between", "cleanup", "stuck"]);
});

test("the grace period bounds every way of not stopping", async () => {
  const ways = {
    shield: () => shield(never()),
    defer: () => scope((s) => (s.defer(never), never())),
    drain: () => scope((s) => (s.spawn(never, { drain: true }), never())),
    *"a loop of shields"() {
      for (;;) yield* shield(sleep(10));
    },
    *"a swallowed cancel"() {
      for (;;) {
        try {
          using _ = resource([], "", new Error("cleanup"));
          yield* sleep(10);
        } catch { /* carries on */ }
      }
    },
    *"a scope in a finally"() {
      try {
        yield* never();
      } finally {
        yield* scope((s) => s.spawn(never));
      }
    },
  };
  for (const [way, work] of Object.entries(ways)) {
    const tree = cancelAfter(1, work, { grace: 100 });
    await assert.rejects(tree.finish(), /GraceError/, way);
    assert.ok(tree.clock.now() >= 101 && tree.clock.now() <= 120, `${way}: ${tree.clock.now()}`);
  }
});

test("a failure and a stuck sibling are reported together", async () => {
  const error = new Error("first");
  const tree = start(scope(function* (s) {
    s.spawn(parked([], "", Infinity));
    yield* failAfter(1, error);
  }));
  await assert.rejects(tree.finish(), hasErrors(error, "GraceError"));
  assert.equal(tree.clock.now(), 30_001);
});

test("an abort signal cancels the tree, and keeps no listener", async () => {
  const controller = new AbortController();
  const { signal } = controller;
  assert.equal(await run(ready(1), { signal }), 1);
  assert.equal(getEventListeners(signal, "abort").length, 0);
  const running = run(never, { signal });
  controller.abort("shutdown");
  await assert.rejects(running, { ...CANCELLED, cause: "shutdown" });
  await assert.rejects(run(() => assert.fail("ran"), { signal }), CANCELLED);
});
