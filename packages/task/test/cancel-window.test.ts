// A cancel cannot be lost, and only a cancel withdraws.
import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { EventEmitter } from "node:events";
import { describe, test } from "node:test";
import { setImmediate as hostTurn, setTimeout as realSleep } from "node:timers/promises";
import { now } from "@pendant/futures";
import { channel, Mutex } from "@pendant/sync";
import * as task from "@pendant/task";
import { simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";
import { CANCELLED } from "./support.ts";

const { attempt, call, currentSignal, never, retry, run, Scope, scope } = task;
const { shield, sleep, TaskLocal, withTimeout } = task;

/** Gives the outcome of `work` under a limit of 20 ms, when that came, and what was printed. */
async function timedOut(work, options?) {
  let result;
  const printed = await printedBy(async () => {
    const program = async () => ({ ...await attempt(withTimeout(work, 20)), at: now() });
    result = await simulate(program, { patience: 0, ...options });
  });
  return { ...result, printed };
}

describe("a cancel is delayed by the cleanup window at most, and that is reported once, when", () => {
  const WAYS = {
    "a listener takes it": async () => {
      const events = new EventEmitter().on("audit", () => sleep(200).catch(() => {}));
      events.emit("audit");
      await shield(sleep(50));
      for (;;) await sleep(100);
    },
    "allSettled takes it": async () => {
      for (;;) await Promise.allSettled([sleep(200), sleep(300)]), await sleep(1);
    },
    "a loop retries a wait": async () => {
      for (let tries = 0; tries < 50; tries++) await sleep(300).catch(() => {});
      await never();
    },
    "a loop retries a task": async () => {
      for (let tries = 0; tries < 50; tries++) await call(() => sleep(300)).catch(() => {});
      await never();
    },
  };
  for (const [way, work] of Object.entries(WAYS)) {
    test(way, async () => {
      for (const cleanupWindow of [1000, 150, 0]) {
        const options = cleanupWindow === 1000 ? {} : { cleanupWindow };
        const { error, at, printed } = await timedOut(work, options);
        assert.equal(error.name, "TimeoutError");
        assert.equal(at, Math.max(20 + cleanupWindow, way === "a listener takes it" ? 50 : 0));
        assert.equal(printed.length, 1);
        assert.match(printed[0], /cleanupWindow of \d+ ms.*Rethrow.*shield/);
      }
    });
  }
});

test("an ordinary finally has the window, counted from when the function is told", async () => {
  const log = [];
  const { at, printed } = await timedOut(async () => {
    try {
      await scope((s) => (s.defer(sleep(5000)), never()));
    } finally {
      for (const step of [1, 2, 3]) await sleep(300), log.push(step);
    }
  });
  assert.deepEqual([log, at, printed], [[1, 2, 3], 5920, []]);
});

test("past the window, a shield, a deferred step and a disposer still run", async () => {
  const log = [];
  await timedOut(scope(async (s) => {
    s.defer(async () => (await sleep(2000), log.push("deferred")));
    await using owned = new Scope();
    owned.defer(async () => (await sleep(2000), log.push("disposed")));
    await never().catch(() => {});
    await sleep(2000).catch((error) => log.push(error.name));
    await shield(async () => (await sleep(2000), log.push("shielded")));
  }));
  assert.deepEqual(log, ["CancelledError", "shielded", "disposed", "deferred"]);
});

test("a loop that swallows every refusal does not spin, and ends with the grace period", async () => {
  for (const wait of [() => sleep(1e6), () => call(never)]) {
    let rounds = 0;
    const { error, at } = await timedOut(async () => {
      for (;; rounds++) await wait().catch(() => {});
    });
    assert.deepEqual([error.errors.map(({ name }) => name), at], [
      ["TimeoutError", "GraceError"],
      30_020,
    ]);
    assert.ok(rounds < 3100, `${rounds} rounds`);
  }
});

test("a slow refusal does not outlive its task", async () => {
  let refusal;
  await timedOut(async () => {
    for (let round = 0; round < 200; round++) await sleep(1e6).catch(() => {});
    void sleep(1e6).catch((error) => refusal = error);
  });
  await hostTurn();
  assert.ok(refusal instanceof task.CancelledError);
});

test("waits that begin together after a cancel all throw, and take nothing", async () => {
  const { sender, receiver } = channel(2);
  const running = run(async () => {
    running.cancel();
    await Promise.all([receiver.receive(), receiver.receive(), call(receiver.receive())]);
  });
  await assert.rejects(running, CANCELLED);
  sender.trySend("item");
  await hostTurn();
  assert.equal(receiver.size, 1);
});

test("a wait that follows at once on the abort of the signal is cleanup", async () => {
  const BEGINNINGS = [async () => {}, () => shield(sleep(20))];
  for (const begin of BEGINNINGS) {
    const [bus, sent] = [new Mutex(), []];
    const work = async () => {
      await begin();
      try {
        await realSleep(1e6, 0, { signal: currentSignal() });
      } finally {
        using _ = await bus.lock();
        sent.push("off");
      }
    };
    await assert.rejects(withTimeout(work, 5).then(), { name: "TimeoutError" });
    assert.deepEqual(sent, ["off"]);
  }
});

test("the error's cause says why", async () => {
  const [causes, failure] = [[], new Error("sibling")];
  const listen = () => never().catch((error) => (causes.push(error.cause), Promise.reject(error)));
  const { error } = await attempt(withTimeout(listen, 1));
  await attempt(task.all([listen, () => sleep(1).then(() => Promise.reject(failure))]));
  await task.race([listen, sleep(1)]);
  const signal = AbortSignal.timeout(1);
  await Promise.allSettled([run(listen, { signal }), sleep(5)]);
  assert.deepEqual(causes, [error, failure, "it lost a race", signal.reason]);
});

test("a ready item beats a timeout of zero", async () => {
  const { sender, receiver } = channel(1);
  const take = async () => await receiver.receive();
  for (const start of [run, simulate]) {
    for (const work of [take, () => task.all([take]).then(([item]) => item)]) {
      sender.trySend("item");
      assert.equal(await start(withTimeout(work, 0)), "item");
    }
  }
});

describe("what is pending when a task ends by itself carries on", () => {
  const ENDINGS = { returns: () => {}, throws: () => assert.fail("ended") };
  const STARTS = {
    run,
    "a priority executor": (work) => run(work, { executor: new task.PriorityExecutor() }),
    "a race": (work) => run(task.race([work, never])),
    "a map": (work) => run(task.mapConcurrent([work, () => sleep(1)], 1, (fn) => fn())),
    fromPromise: (work) => run(task.fromPromise(work)),
  };
  for (const [where, start] of Object.entries(STARTS)) {
    for (const [how, end] of Object.entries(ENDINGS)) {
      test(`when it ${how}, under ${where}`, async () => {
        const { sender, receiver } = channel(3);
        let pending;
        await start(async () => {
          const take = () => receiver.receive();
          pending = Promise.all([take(), withTimeout(async () => await take(), 1e6), shield(take)]);
          await sleep(1);
          end();
        }).catch(() => {});
        for (const item of [1, 2, 3]) sender.trySend(item);
        assert.deepEqual((await pending).sort(), [1, 2, 3]);
        assert.deepEqual(task.dump().tasks, []);
      });
    }
  }

  test("though its scope is cancelled afterwards", async () => {
    let pending;
    const work = scope(async (s) => {
      s.spawn(never);
      pending = sleep(30).then(() => "done", assert.fail);
      await Promise.resolve();
    });
    await attempt(withTimeout(work, 5));
    assert.equal(await pending, "done");
  });

  test("as a streamed body does", async () => {
    async function start(out) {
      for (const byte of [49, 50, 51]) await sleep(2), out.enqueue(Uint8Array.of(byte));
      out.close();
    }
    const respond = async () => [new Response(new ReadableStream({ start })), await sleep(1)][0];
    assert.equal(await (await run(respond)).text(), "123");
  });
});

test("a withdrawn wait is printed with its remedy, unless something handles it", async () => {
  for (const wait of [() => sleep(1e6), () => call(never)]) {
    const printed = await printedBy(async () => {
      const work = async () => {
        void wait().then(assert.fail);
        void wait().then(assert.fail).catch(() => {});
        await wait().then(assert.fail);
      };
      await attempt(withTimeout(work, 1));
      await hostTurn();
    });
    assert.equal(printed.length, 1);
    assert.match(printed[0].message, /"work" was cancelled.*detach\(\) or a Lazy/);
  }
});

test("another task's cancel is an ordinary failure, which retry repeats", async () => {
  let batch;
  const load = () => batch ??= sleep(20).then(() => "rows").finally(() => batch = undefined);
  const errors = [], onRetry = (error) => errors.push(error.message);
  const first = run(async () => await load());
  const second = run(retry(async () => await load(), { minDelay: 1, onRetry }));
  await hostTurn();
  first.cancel();
  assert.equal(await second, "rows");
  assert.match(errors.join(), /detach\(\) or a Lazy\.$/);
});

test("a child has the async context and the task-locals of its spawn", async () => {
  const [user, tenant] = [new AsyncLocalStorage(), new TaskLocal("none")];
  const read = () => `${user.getStore()} ${tenant.get()}`;
  const JOBS = [async () => (await sleep(1), read()), function* () {
    yield* sleep(1);
    return read();
  }];
  for (const job of JOBS) {
    let jobs, atCleanup;
    const spawn = () => (jobs ??= new Scope()).spawn(job);
    const request = (name) => user.run(name, () => run(tenant.with(name, spawn)));
    const inGenerator = run(function* () {
      yield* sleep(1);
      return yield* user.run("c", spawn);
    });
    const seen = await Promise.all([request("a"), request("b"), inGenerator]);
    jobs.defer(() => atCleanup = read());
    assert.deepEqual([...seen, await spawn()], ["a a", "b b", "c none", "undefined none"]);
    await jobs.join();
    assert.equal(atCleanup, "a a");
  }
});

test("a scope's cleanup has the scope's async context, whoever spawned its last child", async () => {
  const user = new AsyncLocalStorage();
  let seen;
  await user.run("owner", () =>
    run(scope(async (s) => {
      s.defer(() => seen = user.getStore());
      await user.run("guest", () => void s.spawn(async () => await sleep(2)));
    })));
  assert.equal(seen, "owner");
});

for (
  const [form, wait] of [["a future", () => sleep(5)], ["a promise", async () => await sleep(5)]]
) {
  test(`a plain function that cancels its own task, and gives ${form}, is stopped`, async () => {
    let calls = 0;
    const ended = await simulate(scope(async (s) => {
      const child = s.spawn(retry(() => (calls++, child.cancel(), wait())));
      return [(await attempt(child.join())).error.name, now()];
    }));
    assert.deepEqual([...ended, calls], ["CancelledError", 0, 1]);
  });
}
