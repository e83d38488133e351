import assert from "node:assert/strict";
import { test } from "node:test";
import { boxed, PENDING, ready, unwrap, ValueProvider } from "@pendant/futures";
import {
  all,
  attempt,
  call,
  named,
  never,
  run,
  scope,
  shield,
  sleep,
  TaskLocal,
  taskStack,
  yieldNow,
} from "@pendant/task";
import { after, cancelAfter, CANCELLED, complete, failAfter, parked, start } from "./support.ts";

test("calling a task runs nothing until it is waited for", async () => {
  const log = [];
  function* greet(name) {
    log.push(name);
    yield* yieldNow();
  }
  await run(function* () {
    let name = "hello";
    const task = greet(name);
    name = "changed";
    log.push("world");
    yield* task;
  });
  assert.deepEqual(log, ["world", "hello"]);
});

test("run gives a real promise, and starts the task later", async () => {
  let hasStarted = false;
  const promise = run(() => ready(hasStarted = true));
  assert.equal(Object.getPrototypeOf(promise), Promise.prototype);
  assert.equal(hasStarted, false);
  assert.equal(await promise, true);
});

test("work may be a task, a future, or a function that gives either", async () => {
  const inputs = [after(1, 1), ready(2), () => after(1, 3), () => ready(4)];
  assert.deepEqual(await complete(all(inputs)), [1, 2, 3, 4]);
});

test("ready waits skip the queue, and a long run of them keeps the stack flat", async () => {
  const few = start(function* () {
    for (let i = 0; i < 10; i++) yield* ready();
  });
  assert.equal(few.executor.counts.steps, 1);
  await complete(function* () {
    for (let i = 0; i < 200_000; i++) yield* ready();
  });
});

test("yieldNow lets other tasks run first", async () => {
  const log = [];
  function* twice(name) {
    log.push(name);
    yield* yieldNow();
    log.push(name);
  }
  await run(all([twice("a"), twice("b")]));
  assert.deepEqual(log, ["a", "b", "a", "b"]);
});

test("an error keeps its identity and the names of its callers", async () => {
  let thrown;
  function* inner() {
    yield* sleep(1);
    throw thrown = new Error("broken");
  }
  function* outer() {
    yield* inner();
  }
  await assert.rejects(complete(outer), (error) => error === thrown);
  assert.match(thrown.stack, /inner[^]*outer/);
});

test("attempt gives an outcome as a value, but never captures its own cancel", async () => {
  const error = new Error("broken");
  const [good, bad] = await complete(all([attempt(after(1, 5)), attempt(failAfter(1, error))]));
  assert.equal(unwrap(good), 5);
  assert.deepEqual(bad, { ok: false, error });
  await assert.rejects(cancelAfter(1, attempt(never)).finish(), CANCELLED);
});

test("call recurses 20,000 deep, and a resume there takes one step", async () => {
  const provider = new ValueProvider();
  function* descend(depth) {
    if (depth > 0) return 1 + (yield* call(descend(depth - 1)));
    yield* provider.get();
    return yield* provider.get();
  }
  const tree = start(descend(20_000));
  const { steps } = tree.executor.counts;
  provider.resolve();
  tree.executor.runUntilStalled();
  assert.equal(tree.executor.counts.steps, steps + 1);
  provider.resolve(0);
  assert.equal(await tree.finish(), 20_000);
});

for (const [name, enter] of Object.entries({ call, scope })) {
  test(`a cancel unwinds 20,000 levels of ${name}, innermost first`, async () => {
    const log = [];
    function* descend(depth) {
      try {
        yield* depth === 0 ? never() : enter(() => descend(depth - 1));
      } finally {
        log.push(depth);
      }
    }
    await assert.rejects(cancelAfter(1, descend(20_000)).finish(), CANCELLED);
    assert.deepEqual(log, Array.from({ length: 20_001 }, (_, i) => i));
  });
}

test("a handle can be waited for many times, by yield* and by await", async () => {
  const handle = await run(scope(function* (s) {
    const child = s.spawn(after(1, "value"), { name: "child" });
    assert.equal(child.isFinished, false);
    assert.deepEqual(yield* all([child, child.join()]), ["value", "value"]);
    assert.equal(yield* child, "value");
    return { child };
  }));
  assert.equal(await handle.child, "value");
  assert.equal(handle.child.name, "child");
});

test("waiting for a cancelled child throws once its cleanup has run", async () => {
  const log = [];
  await complete(scope(function* (s) {
    const child = s.spawn(parked(log, "cleaned", 10), { name: "poller" });
    yield* sleep(1);
    child.cancel();
    const { error } = yield* attempt(child);
    log.push(error.message);
  }));
  assert.deepEqual(log, ["cleaned", 'Task "poller" was cancelled']);
});

test("a task-local is inherited by children and hidden from siblings", async () => {
  const user = new TaskLocal("nobody");
  function* read() {
    yield* sleep(1);
    return user.get();
  }
  const seen = await complete(scope(function* (s) {
    const [spawned] = yield* user.with("spawner", () => ready([s.spawn(read)]));
    return yield* all([user.with("a", all([read, user.with("b", read)])), read, spawned]);
  }));
  assert.deepEqual(seen, [["a", "b"], "nobody", "spawner"]);
  assert.equal(user.get(), "nobody");
});

test("taskStack names the enclosing tasks, through combinators", async () => {
  const leaf = () => ready(taskStack());
  const stacks = await complete(named("middle", all([leaf])), { name: "top" });
  assert.deepEqual(stacks, [["leaf", "middle", "top"]]);
});

test("each slip gets an error that names its remedy", async () => {
  const bareYield = function* () {
    yield sleep(1);
  };
  const twice = function* () {
    const once = shield(ready());
    yield* once;
    yield* once;
  };
  await assert.rejects(run(bareYield), /"bareYield" used a bare `yield`/);
  await assert.rejects(run(Promise.resolve()), /a promise.*Pass the function/);
  await assert.rejects(run(async function* () {}), /use fromIterable/);
  await assert.rejects(run(() => {}), /got undefined/);
  await assert.rejects(run(twice), /already run/);
  await assert.rejects(
    run(function* () {
      yield* ready([...sleep(1000)]);
    }),
    /not a collection/,
  );
  await assert.rejects(run(boxed({ pend: () => PENDING }), { name: "lost" }), /"lost".*waker/);
  assert.throws(() => after(1).next(), /only inside a generator task/);
  assert.throws(() => run(ready(), { grace: NaN }), /grace period must be a number/);
});
