import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { describe, test } from "node:test";
import { setImmediate as hostTurn, setTimeout as realSleep } from "node:timers/promises";
import { boxed, cleanupWait, failed, map, now, timeout } from "@pendant/futures";
import { channel, CLOSED, Latch, Mutex } from "@pendant/sync";
import * as task from "@pendant/task";
import { cancelAtEveryWait, exploreSchedules, simulate } from "@pendant/task/testing";
import { printedBy } from "../../../test-support/printed.ts";
import { runtime } from "../../../test-support/runtime.ts";
import { after, CANCELLED, failAfter, hasErrors, resource } from "./support.ts";

const { all, attempt, call, currentSignal, fromPromise, never, race, run, Scope, scope } = task;
const { shield, sleep, withTimeout, yieldNow } = task;
const TIMEOUT = { name: "TimeoutError" };
const E1 = new Error("one");
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

// The default executor polls an `await` directly, and any other is given it as a job.
const RUNNERS = {
  "on the default executor": (work, options?) => run(work, options),
  "in a simulation": (work, options?) => simulate(work, { patience: 20, ...options }),
};

for (const [where, start] of Object.entries(RUNNERS)) {
  describe(`an async task ${where}`, () => {
    test("has a wait at any depth withdrawn, which takes nothing", async () => {
      const [{ sender, receiver }, log] = [channel(1), []];
      const inner = async () => await receiver.receive();
      const outer = async () => {
        await Promise.resolve();
        try {
          return await inner();
        } finally {
          await sleep(1);
          log.push("cleaned");
        }
      };
      for (const work of [outer, () => outer()]) {
        await assert.rejects(start(withTimeout(work, 5)), TIMEOUT);
      }
      sender.trySend("item");
      await hostTurn();
      assert.deepEqual([receiver.size, log], [1, ["cleaned", "cleaned"]]);
    });

    test("is joined in a foreign promise, and cancelled at its next wait, though ready", async () => {
      const { sender, receiver } = channel(2);
      const takes = [
        () => receiver.receive(),
        () => receiver[Symbol.asyncIterator]().next(),
        () => call(receiver.receive()),
      ];
      sender.trySend("item");
      for (const take of takes) {
        const log = [];
        const work = async () => {
          const signal = currentSignal();
          await new Promise((aborted) => signal.addEventListener("abort", aborted));
          await realSleep(1);
          await hostTurn();
          log.push("joined");
          await take().catch((error) => (log.push(error === signal.reason), Promise.reject(error)));
        };
        await assert.rejects(start(withTimeout(work, 5)), TIMEOUT);
        assert.deepEqual([log, receiver.size], [["joined", true], 1]);
      }
    });

    test("has all its pending waits withdrawn by a cancel", async () => {
      const [mutex, { sender, receiver }] = [new Mutex(), channel(1)];
      const guard = mutex.tryLock();
      const waits = () => [mutex.lock(), receiver.receive(), withTimeout(() => mutex.lock(), 1e6)];
      await assert.rejects(start(withTimeout(async () => await Promise.all(waits()), 5)), TIMEOUT);
      guard.unlock();
      sender.trySend("item");
      await hostTurn();
      assert.deepEqual([mutex.isLocked, receiver.size], [false, 1]);
    });

    test("gives a value that is ready at the deadline, or that it returns late", async () => {
      const late = async () => await sleep(1e6).catch(() => "partial");
      assert.equal(await start(withTimeout(late, 1)), "partial");
      const shielded = async () =>
        await withTimeout(async () => await shield(after(5, "kept")), 100);
      assert.equal(await start(withTimeout(shielded, 1)), "kept");
    });

    test("cancels the tasks that it awaits, and reports their cleanup's errors", async () => {
      const log = [];
      const work = async () => {
        try {
          await scope((s) => (s.defer(failAfter(1, E1)), never()));
        } catch (error) {
          log.push(error.name);
          throw error;
        }
      };
      await assert.rejects(start(withTimeout(work, 5)), hasErrors("TimeoutError", E1));
      assert.deepEqual(log, ["CancelledError"]);
    });

    test("finishes a shield or a disposal that a cancel comes in, or before", async () => {
      const log = [];
      const slow = (name) => map(sleep(10), () => log.push(name));
      const work = async () => {
        {
          await using _ = { [Symbol.asyncDispose]: () => cleanupWait(slow("disposed")) };
        }
        await attempt(shield(slow("shielded")));
        await slow("went on");
      };
      await assert.rejects(start(withTimeout(work, 2)), TIMEOUT);
      assert.deepEqual(log, ["disposed", "shielded"]);
    });

    test("stops a scope that it owns with await using", async () => {
      for (const pause of [0, 1e6]) {
        const work = async () => {
          await using s = new Scope();
          s.spawn(never);
          await sleep(pause);
        };
        await start(attempt(withTimeout(work, 5)));
        assert.deepEqual(task.dump().tasks, []);
      }
    });

    test("is reported by name if it swallows the cancel, and its waits never resume", async () => {
      let rounds = 0;
      async function stubborn() {
        for (;; rounds++) await sleep(2).catch(() => {});
      }
      const { error } = await start(attempt(withTimeout(stubborn, 5)), { grace: 20 });
      assert.match(error.errors[1].message, /"stubborn" was still running .* Rethrow/);
      const seen = rounds;
      await realSleep(20);
      assert.equal(rounds, seen);
    });

    test("is reported with both remedies if a promise never settles", async () => {
      const stuck = () => new Promise(() => {});
      const { error } = await start(attempt(withTimeout(stuck, 1)), { grace: 5 });
      assert.match(error.errors[1].message, /a promise.*currentSignal\(\).*fromPromise/);
    });

    test("unwinds after a shield has used up the grace period", async () => {
      const log = [];
      const work = async () => {
        using _ = resource(log, "unwound");
        await shield(never);
      };
      const { error } = await start(attempt(withTimeout(work, 1)), { grace: 5 });
      assert.ok(hasErrors("TimeoutError", "GraceError")(error));
      assert.deepEqual(log, ["unwound"]);
    });

    test("does not reach what it has started with run, nor others in the same queues", async () => {
      const [{ sender, receiver }, log] = [channel(1), []];
      let shared;
      await start(all([
        attempt(withTimeout(async () => {
          shared = run(function* () {
            return yield* fromPromise(receiver.receive().then());
          });
          await receiver.receive();
        }, 5)),
        async () => {
          await sleep(10);
          log.push(await sender.send("item"));
        },
      ]));
      assert.deepEqual([await shared, log], ["item", [true]]);
    });

    test("leaves a callback that outlives it outside any task", async () => {
      const { promise, resolve } = Promise.withResolvers();
      let later;
      const work = async () => {
        later = promise.then(
          async () => [await sleep(1), task.taskStack(), currentSignal().aborted],
        );
        await never();
      };
      await assert.rejects(start(withTimeout(work, 1)), TIMEOUT);
      resolve();
      assert.deepEqual(await later, [undefined, [], false]);
    });

    test("takes one item in a race with others, whatever their style", async () => {
      const { sender, receiver } = channel(4);
      const deep = async (depth) => depth > 0 ? await deep(depth - 1) : await receiver.receive();
      const rivals = [
        () => deep(9),
        async () => await withTimeout(() => deep(3), 1e6),
        () => receiver.receive(),
        async () => [await receiver.receive(), await sleep(0), await shield(sleep(0))][0],
      ];
      while (sender.trySend("item"));
      for (const first of rivals) {
        for (const second of rivals) {
          assert.equal(await start(race([first, second])), "item");
          assert.equal(receiver.size, 3);
          sender.trySend("item");
        }
      }
    });

    test("takes one item in a race, though the host is owed a turn as it takes it", async () => {
      const { sender, receiver } = channel(2);
      const slowly = (future) => map(future, (value) => (block(3), value));
      async function rival() {
        await slowly(sleep(0));
        return [await slowly(receiver.receive()), await slowly(sleep(0))][0];
      }
      for (let round = 0; round < 10; round++) {
        while (sender.trySend("item"));
        assert.equal(await start(race([rival, rival])), "item");
        assert.equal(receiver.size, 1);
      }
    });

    test("sees its task-locals, its name and the user's own async context", async () => {
      const [local, storage] = [new task.TaskLocal("unset"), new AsyncLocalStorage()];
      async function read() {
        await sleep(1);
        return `${local.get()} ${task.taskStack()[0]} ${storage.getStore()}`;
      }
      const seen = await storage.run("outer", () =>
        start(local.with("set", async () => [
          await call(read),
          ...await storage.run(
            "inner",
            async () => await all([read, () => withTimeout(read, 1e6)]),
          ),
        ])));
      assert.deepEqual(seen, ["set read outer", "set read inner", "set read inner"]);
    });

    test("is accepted by retry, mapConcurrent, defer and the sequences", async () => {
      const log = [];
      await start(scope(async (s) => {
        s.defer(async () => log.push(await call(after(1, "deferred"))));
        const flaky = async (attempt) =>
          await call(attempt < 2 ? failAfter(1, E1) : after(1, "retried"));
        log.push(await task.retry(flaky, { minDelay: 1 }));
        log.push(...await task.mapConcurrent([2, 1], 2, async (ms) => await call(after(ms, ms))));
        const numbers = task.produce(s, async (emit) => {
          for (let i = 0;; i++) await emit(i);
        });
        const doubled = task.mapSequence(s, numbers, 2, async (i) => (await yieldNow(), i * 2));
        for await (const item of doubled) if (log.push(item) === 5) break;
        const endless = task.fromIterable(
          s,
          async function* () {
            yield await never();
          }(),
        );
        assert.equal((await timeout(endless.receive(), 1)).ok, false);
      }));
      assert.deepEqual(log, ["retried", 2, 1, 0, 2, "deferred"]);
    });

    test("has the waits in a fromPromise withdrawn, which is not joined", async () => {
      const { sender, receiver } = channel(1);
      const body = async () => {
        await Promise.all([receiver.receive(), call(receiver.receive())]).catch(() => {});
        await new Promise(() => {});
      };
      await assert.rejects(start(withTimeout(fromPromise(body), 5)), TIMEOUT);
      await hostTurn();
      sender.trySend("item");
      await hostTurn();
      assert.equal(receiver.size, 1);
    });
  });
}

test("what the task package gives can be awaited outside any task, once", async () => {
  const tasks = [attempt(sleep(1)), task.retry(() => sleep(1)), scope(() => sleep(1))];
  for (const each of tasks) {
    await each;
    await assert.rejects(async () => await each, /already run/);
  }
  assert.equal(await withTimeout(never, 1).catch((error) => error.name), "TimeoutError");
});

test("an abort by currentSignal is the answer to the cancel, in a generator too", async () => {
  const inGenerator = function* () {
    yield* shield(fromPromise(realSleep(1e6, 0, { signal: currentSignal() }).catch(() => {})));
    yield* never();
  };
  for (const work of [() => realSleep(1e6, 0, { signal: currentSignal() }), inGenerator]) {
    await assert.rejects(withTimeout(work, 1).then(), TIMEOUT);
  }
  assert.equal((await run(async () => (await sleep(0), currentSignal()))).aborted, false);
});

test("a function that is abandoned still has its late failure reported", async () => {
  const { promise, reject } = Promise.withResolvers();
  const running = run(() => promise, { grace: 1 });
  await hostTurn();
  running.cancel();
  await assert.rejects(running, { name: "GraceError" });
  assert.deepEqual(await printedBy(() => (reject(E1), hostTurn())), [E1]);
});

test("a function that a promise kept too long still lets go of its lock", async () => {
  const [mutex, { promise, resolve }] = [new Mutex(), Promise.withResolvers()];
  const slow = async () => {
    using _ = await mutex.lock();
    await promise;
    await never();
  };
  await run(attempt(withTimeout(slow, 1)), { grace: 1 });
  resolve();
  (await mutex.lock()).unlock();
});

test("an error whose cause is the cancel is no failure", async () => {
  const wraps = () => never().catch((cause) => Promise.reject(new Error("no reply", { cause })));
  assert.equal(await race([wraps, after(1, "won")]), "won");
});

test("a rival in a race gets its turn beside a function whose waits are all ready", async () => {
  const busy = async () => {
    for (;;) await sleep(0);
  };
  assert.equal(await race([busy, after(1, "won")]), "won");
});

test("a task that cancels itself, or is cancelled before it starts, stops", async () => {
  const log = [];
  const early = run(async () => log.push(await sleep(0)));
  early.cancel();
  await assert.rejects(early, CANCELLED);
  const own = run(async () => (own.cancel(), log.push(await sleep(0))));
  await assert.rejects(own, CANCELLED);
  assert.deepEqual(log, []);
});

test("a loop of ready waits leaves room for the host, and can be timed out", async () => {
  for (const wait of [() => sleep(0), yieldNow, () => call(async () => await sleep(0))]) {
    await assert.rejects(
      withTimeout(async () => {
        for (;;) await wait();
      }, 5).then(),
      TIMEOUT,
    );
  }
});

describe("the test kit", () => {
  test("runs async functions on simulated time, which waits for their promises", async () => {
    const times = await simulate(withTimeout(async () => {
      await realSleep(5);
      await sleep(3_600_000);
      await realSleep(5);
      return [now(), await fromPromise(async () => (await sleep(1000), now()))];
    }, 4_000_000));
    assert.deepEqual(times, [3_600_000, 3_601_000]);
    assert.equal(
      await simulate(withTimeout(async () => (await sleep(10), "in time"), 10)),
      "in time",
    );
  });

  test("seeds their Math.random, and finds their forgotten waits", async () => {
    const draw = async () => (await sleep(1), Math.random());
    assert.equal(await simulate(draw), await simulate(draw));
    const forgetful = async () => (await sleep(1), void sleep(1));
    await assert.rejects(simulate(forgetful), { name: "LeakError" });
  });

  test("finds an order in which they go wrong", async () => {
    await assert.rejects(
      exploreSchedules(async () => {
        const log = [];
        await all([1, 2].map((id) => async () => (await yieldNow(), log.push(id))));
        assert.deepEqual(log, [1, 2]);
      }),
      { name: "TrialError" },
    );
  });

  test("finds the wait at which a cancel loses an item", async () => {
    const program = (protect) => async ({ afterRun }) => {
      const [{ sender, receiver }, stored] = [channel(1), []];
      sender.trySend("item");
      sender.close();
      afterRun(() => assert.equal(stored.length + receiver.size, 1));
      for (let item; (item = await receiver.receive()) !== CLOSED;) {
        await protect(async () => (await sleep(1), stored.push(item)));
      }
    };
    await assert.rejects(cancelAtEveryWait(program(call)), { name: "TrialError" });
    assert.ok(await cancelAtEveryWait(program(shield)) > 2);
  });
});

describe("finding out what went wrong", () => {
  async function readSensor() {
    await sleep(1);
    throw new Error("no sensor");
  }

  test("a stack goes on through withTimeout", async () => {
    function* pollInGenerator() {
      return (yield* withTimeout(readSensor, 1e6)) + 1;
    }
    async function pollInAsync() {
      return await withTimeout(readSensor, 1e6) + 1;
    }
    // Bun cannot list the functions that await a thenable.
    for (const poll of runtime === "bun" ? [pollInGenerator] : [pollInGenerator, pollInAsync]) {
      assert.match((await attempt(poll)).error.stack, new RegExp(`readSensor[^]*${poll.name}`));
    }
  });

  test("a stack that gains callers can still be set and frozen, and stays bounded", async () => {
    const error = new Error("shared");
    const fail = () => withTimeout(() => failed(error), 1e6);
    function* first() {
      yield* fail();
    }
    function* second() {
      yield* fail();
    }
    await attempt(first);
    error.stack = "replaced";
    await attempt(second);
    assert.match(error.stack, /^replaced\n[^]*second/);
    assert.doesNotMatch(error.stack, /first/);
    await attempt(first);
    const { stack } = Object.freeze(error);
    assert.match(stack, /second[^]*first/);
    for (let i = 0; i < 100; i++) assert.equal((await attempt(second)).error.stack, stack);
  });

  test("a timeout says what was waited for, and who held it", async () => {
    const [mutex, done] = [new Mutex(), new Latch()];
    const holder = run(async function uploader() {
      using _ = await mutex.lock();
      await done.wait();
    });
    await sleep(1);
    const expected = /after 1 ms, waiting for a mutex held by "uploader"$/;
    assert.match((await timeout(mutex.lock(), 1)).error.message, expected);
    for (const work of [mutex.lock(), async () => await mutex.lock(), () => mutex.lock()]) {
      assert.match((await attempt(withTimeout(work, 1))).error.message, expected);
    }
    done.open();
    await holder;
  });

  test("a dump names each task, what it waits for, and since when", async () => {
    function* poll() {
      yield* never();
    }
    const upload = async () => await new Latch().wait();
    const lines = await run(
      scope(async (s) => {
        s.background(poll());
        s.background(withTimeout(poll(), 1e6));
        s.background(() => upload());
        s.background(function* () {
          yield* never();
        });
        s.background(async function fetcher() {
          await realSleep(1e6, 0, { signal: currentSignal() });
        });
        await sleep(2100);
        return `${task.dump()}`.split("\n");
      }),
      { name: "gateway" },
    );
    const expected = [
      /^gateway: running$/,
      /^ {2}poll: waiting for never\(\), since \d+ s ago$/,
      /^ {2}poll: waiting for never/,
      /^ {2}\(\) ?=> ?upload\(\): waiting for a latch, since \d+ s ago$/,
      /^ {2}async\.test\.ts:\d+: waiting for never/,
      /^ {2}fetcher: waiting for a promise/,
    ];
    assert.equal(lines.length, expected.length);
    lines.forEach((line, index) => assert.match(line, expected[index]));
  });

  test("an awaited yieldNow goes behind every task that is ready, however long they take", async () => {
    let started = 0;
    await scope(async (s) => {
      for (let i = 0; i < 20; i++) {
        s.spawn(() => {
          for (const end = performance.now() + 0.3; performance.now() < end;);
          started++;
          return Promise.resolve();
        });
      }
      await yieldNow();
      assert.equal(started, 20);
    });
  });

  test("onError is told which task failed", async () => {
    const names = [];
    await scope((s) => (s.spawn(readSensor), s.join()), {
      onError: (_, { name }) => names.push(name),
    });
    assert.deepEqual(names, ["readSensor"]);
  });
});

test("a future that a cancelled async task left pending can be taken over", async () => {
  const { sender, receiver } = channel(1);
  const kept = receiver.receive();
  const borrow = () => boxed({ pend: (cx) => kept.pend(cx) });
  await assert.rejects(run(withTimeout(async () => await borrow(), 1)), TIMEOUT);
  sender.trySend("item");
  assert.equal(await borrow(), "item");
});

test("tasks of one name in different scopes get errors of their own", async () => {
  const [seen, started] = [[], channel(2)];
  async function handle() {
    started.sender.trySend(true);
    await never().catch((error) => seen.push(error));
  }
  const trees = [run(handle), run(handle)];
  for (const _ of trees) await started.receiver.receive();
  for (const tree of trees) tree.cancel();
  await Promise.allSettled(trees);
  assert.deepEqual(seen.map((error) => error.name), ["CancelledError", "CancelledError"]);
  assert.notEqual(seen[0], seen[1]);
});

test("an async task's enterWith does not reach its siblings", async () => {
  const storage = new AsyncLocalStorage();
  const seen = await storage.run("tree", () =>
    run(all([
      async () => await storage.enterWith("first"),
      async () => await storage.getStore(),
    ])));
  assert.equal(seen[1], "tree");
});
