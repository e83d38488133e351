import assert from "node:assert/strict";
import { test } from "node:test";
import { Notification, now, ready, timeout } from "@pendant/futures";
import { all, attempt, never, run, Scope, scope, shield, sleep, withTimeout } from "@pendant/task";
import {
  after,
  cancelAfter,
  CANCELLED,
  complete,
  failAfter,
  failsOnCancel,
  hasErrors,
  opened,
  parked,
  resource,
  start,
} from "./support.ts";

const [E1, E2, E3] = ["one", "two", "three"].map((name) => new Error(name));

test("on return: spawned children finish, background ones stop, then cleanup runs", async () => {
  const log = [];
  const value = await complete(scope(function* (s) {
    s.defer(() => log.push("deferred first"));
    s.use(resource(log, "used second"));
    s.background(parked(log, "background", 5));
    s.spawn(function* () {
      yield* sleep(10);
      s.spawn(function* () {
        log.push(yield* after(10, "grandchild"));
      });
    });
    assert.equal(s.remaining, 1);
    return yield* ready("value");
  }));
  assert.equal(value, "value");
  assert.deepEqual(log, ["grandchild", "background", "used second", "deferred first"]);
});

test("the order of teardown is the same on a throw, a child's failure and a cancel", async () => {
  for (const ending of ["throw", "child", "cancel"]) {
    const log = [];
    const tree = scope(function* (s) {
      s.use(resource(log, "port"));
      s.spawn(parked(log, "A"));
      s.spawn(parked(log, "B"));
      if (ending === "child") s.spawn(failAfter(1, E1));
      yield* ending === "throw" ? failAfter(1, E1) : never();
    });
    await assert.rejects(cancelAfter(5, tree).finish(), ending === "cancel" ? CANCELLED : E1);
    assert.deepEqual(log, ["B", "A", "port"]);
  }
});

test("on a cancel the body unwinds while its children stop, and drain children finish", async () => {
  const [log, closed] = [[], new Notification()];
  const tree = scope(function* (s) {
    s.defer(() => log.push("deferred"));
    s.spawn(parked(log, "child", 10));
    s.spawn(function* () {
      yield* closed.wait();
      log.push(yield* after(20, "drained"));
    }, { drain: true });
    try {
      yield* sleep(5);
      log.push("the body ran on while its children were stopping");
    } finally {
      log.push("body");
      closed.notify();
    }
  });
  await assert.rejects(cancelAfter(1, tree).finish(), CANCELLED);
  assert.deepEqual(log, ["body", "child", "drained", "deferred"]);
});

test("the errors of a body, its cleanup and a sibling come as one, the first first", async () => {
  const deferred = scope(function* (s) {
    s.use(resource([], "", E2));
    s.spawn(failsOnCancel(E3));
    yield* failAfter(1, E1);
  });
  await assert.rejects(complete(deferred), hasErrors(E1, E3, E2));
  const declared = scope(function* (s) {
    using _ = resource([], "", E2);
    s.spawn(failsOnCancel(E3));
    yield* failAfter(1, E1);
  });
  await assert.rejects(complete(declared), hasErrors(E1, E2, E3));
});

test("a child's error is reported once, though the body was joining it", async () => {
  await assert.rejects(complete(scope((s) => s.spawn(failAfter(1, E1)))), (e) => e === E1);
});

test("a thrown undefined is still a failure", async () => {
  const { ok } = await complete(attempt(scope((s) => ready(s.spawn(failAfter(1, undefined))))));
  assert.equal(ok, false);
});

test("with onError siblings carry on, unless the handler throws", async () => {
  const errors = [];
  function* body(s) {
    s.spawn(failAfter(1, E1));
    return yield* s.spawn(after(5, "survived"));
  }
  assert.equal(await complete(scope(body, { onError: (e) => errors.push(e) })), "survived");
  assert.deepEqual(errors, [E1]);
  const onError = () => {
    throw E2;
  };
  await assert.rejects(complete(scope(body, { onError })), E2);
});

test("cleanup entries of every kind run one at a time, past one that fails", async () => {
  const log = [];
  const slow = async (name) => {
    await new Promise((resolve) => setTimeout(resolve, 1));
    log.push(name);
  };
  const tree = scope((s) => {
    s.defer(() => slow("async function"));
    s.use({ [Symbol.asyncDispose]: () => slow("async disposer"), [Symbol.dispose]: assert.fail });
    s.defer(() => failAfter(1, E1));
    s.defer(() => [log.push("array")]);
    s.defer(function* () {
      log.push(yield* after(1, "task"));
    });
    assert.equal(s.use(null), null);
    return ready();
  });
  await assert.rejects(run(tree), E1);
  assert.deepEqual(log, ["task", "array", "async disposer", "async function"]);
});

test("a value that cannot be given is disposed before the other cleanup", async () => {
  const log = [];
  const tree = scope((s) => {
    s.defer(() => log.push("deferred"));
    s.spawn(failAfter(1, E1));
    return ready(opened(log, "value"));
  });
  await assert.rejects(complete(tree), E1);
  assert.deepEqual(log, ["value", "deferred"]);
});

test("a scope whose children were cut short does not pass for finished", async () => {
  const tree = scope((s) => (s.spawn(never), ready("done")));
  await assert.rejects(complete(withTimeout(tree, 10)), { name: "TimeoutError" });
});

test("a cancel during cleanup does not take a finished scope's value", async () => {
  const tree = scope((s) => (s.defer(sleep(20)), ready("done")));
  assert.equal(await cancelAfter(10, tree).finish(), "done");
});

test("cancel stops present and future children, and leaves the body", async () => {
  const log = [];
  const value = await complete(scope(function* (s) {
    s.spawn(parked(log, "present", 5));
    yield* sleep(1);
    s.cancel();
    s.spawn(() => assert.fail("ran"));
    yield* s.join();
    return [s.signal.aborted, now()];
  }));
  assert.deepEqual([value, log], [[true, 6], ["present"]]);
});

test("the signal aborts on a cancel, and when the scope closes", async () => {
  const log = [];
  const listen = (s) => s.signal.addEventListener("abort", () => log.push("abort"));
  await complete(scope((s) => (listen(s), s.defer(() => log.push("deferred")), ready())));
  const tree = cancelAfter(1, scope((s) => (listen(s), never())));
  assert.deepEqual(log, ["deferred", "abort", "abort"]);
  await assert.rejects(tree.finish(), CANCELLED);
});

test("a closed scope refuses work, and disposes a resource rather than leak it", async () => {
  const log = [];
  const [s] = await complete(scope((s) => ready([s])));
  assert.equal(s.isClosed, true);
  assert.throws(() => s.spawn(never), /Cannot spawn in a scope that has closed/);
  assert.throws(() => s.background(never), /closed/);
  assert.throws(() => s.use(resource(log, "disposed")), /closed/);
  assert.throws(() => s.use(ready()), /`yield\*` before it/);
  assert.deepEqual(log, ["disposed"]);
});

test("a method keeps its this in a scope body", async () => {
  class Sensor {
    value = 7;
    read() {
      return scope(function* () {
        return yield* after(1, this.value);
      }, { self: this });
    }
  }
  assert.equal(await complete(new Sensor().read()), 7);
  assert.throws(() => scope({ onError() {} }, never), /takes a function first/);
});

class Service {
  tasks = new Scope();
  constructor(log, name, member?) {
    this.tasks.use(member);
    this.tasks.background(parked(log, name, 1));
  }
  [Symbol.asyncDispose]() {
    return this.tasks.join();
  }
}

test("an object's scope ends at join, and recurses into its members", async () => {
  const log = [];
  {
    await using service = new Service(log, "outer", new Service(log, "member"));
    assert.equal(await service.tasks.spawn(after(1, "job")), "job");
  }
  assert.deepEqual(log, ["outer", "member"]);
});

test("a dropped join leaves an object's children running", async () => {
  await complete(function* () {
    const tasks = new Scope();
    const child = tasks.spawn(after(20, "done"));
    assert.equal((yield* timeout(tasks.join(), 10)).ok, false);
    yield* tasks.join();
    assert.equal(yield* child, "done");
    assert.throws(() => tasks.spawn(never), /closed/);
  });
});

test("a cancel reaches the scopes that a scope uses, without waiting out the grace", async () => {
  const log = [];
  const tree = cancelAfter(
    1,
    scope((s) => {
      const member = new Service(log, "member");
      member.tasks.spawn(parked(log, "job"));
      s.use(new Service(log, "outer", member));
      return never();
    }),
  );
  await assert.rejects(tree.finish(), CANCELLED);
  assert.deepEqual(log, ["outer", "job", "member"]);
  assert.equal(tree.clock.now(), 3);
});

test("a failure in an object's scope cancels the rest, and join throws it", async () => {
  const [log, tasks] = [[], new Scope()];
  tasks.spawn(parked(log, "sibling"));
  tasks.spawn(failAfter(1, E1));
  await assert.rejects(async () => await tasks.join(), E1);
  assert.deepEqual(log, ["sibling"]);
  assert.throws(() => tasks.spawn(never), { cause: E1 });
});

test("every kind of task can be deferred, itself or through a function", async () => {
  const kinds = [
    (work) => withTimeout(work, 100),
    shield,
    scope,
    (work) => all([work]),
    attempt,
    (work) => ({ [Symbol.iterator]: work }),
  ];
  let runs = 0;
  function* cleanup() {
    yield* sleep(1);
    runs++;
  }
  await complete(scope((s) => {
    for (const kind of kinds) {
      s.defer(kind(cleanup));
      s.defer(() => kind(cleanup));
    }
    return ready();
  }));
  assert.equal(runs, 2 * kinds.length);
});

test("a drain child's grace period begins when the rest have ended", async () => {
  const [log, closed] = [[], new Notification()];
  const tree = scope(function* (s) {
    s.spawn(parked(log, "sibling", 120));
    s.spawn(function* () {
      yield* closed.wait();
      log.push(yield* after(120, "flushed"));
    }, { drain: true });
    using _ = { [Symbol.dispose]: () => closed.notify() };
    yield* never();
  }, { grace: 200 });
  await assert.rejects(cancelAfter(1, tree).finish(), CANCELLED);
  assert.deepEqual(log, ["sibling", "flushed"]);
});

test("a join that timed out leaves an object's scope open", async () => {
  await complete(function* () {
    const tasks = new Scope();
    const heartbeat = tasks.background(never);
    tasks.spawn(sleep(20));
    yield* timeout(tasks.join(), 10);
    yield* sleep(100);
    assert.deepEqual([tasks.isClosed, heartbeat.isFinished], [false, false]);
    yield* tasks.join();
  });
});

test("a cancel reaches an object's scope through its async disposer", async () => {
  for (const body of [never, ready]) {
    const [log, tasks] = [[], new Scope()];
    tasks.spawn(parked(log, "stopped"));
    const running = run(scope((s) => {
      s.use({ [Symbol.asyncDispose]: async () => await tasks.join() });
      return body();
    }));
    await sleep(1);
    running.cancel();
    await running.catch((error) => assert.equal(error.name, "CancelledError"));
    assert.deepEqual(log, ["stopped"]);
  }
});

test("a failure that a slow joiner will catch is no unhandled rejection", async () => {
  const tasks = new Scope();
  tasks.spawn(failAfter(1, E1));
  const joining = start(tasks.join());
  await sleep(10);
  while (!tasks.isClosed) await sleep(1);
  await sleep(1);
  await assert.rejects(joining.finish(), E1);
});

test("draining children that end one by one are not all visited at each end", async () => {
  const count = 200;
  let visits = 0;
  const tree = start(scope(function* (s) {
    for (let i = 0; i < count; i++) {
      const child = s.spawn(sleep(10 + i), { drain: true });
      const { limit } = child;
      child.limit = (stage) => (visits++, limit.call(child, stage));
    }
    yield* failAfter(1, new Error("stop"));
  }));
  await assert.rejects(tree.finish(), /stop/);
  assert.equal(visits, count);
});
