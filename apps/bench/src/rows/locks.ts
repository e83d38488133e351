import type { Future } from "@pendant/futures";
import { type Guard, Latch, Mutex, Semaphore, SharedMutex } from "@pendant/sync";
import { run, type Task, yieldNow } from "@pendant/task";
import { withEffect, withStd } from "../peers.ts";
import { type Contender, GENERATORS, THENABLE, type TimedRow } from "../row.ts";
import { BareSemaphore } from "./sync/bare.ts";
import { Machine, runAll, sum, times } from "./sync/drive.ts";
import * as lean from "./sync/generators.ts";
import { contend } from "./sync/promise-loops.ts";
import { ThenableSemaphore } from "./sync/thenables.ts";

type Take = () => Future<Disposable>;

/** With more than one task, each waits once while it holds the lock. */
function own(make: () => Take, count: number, tasks: number): Record<string, Contender> {
  function* takeTurns(take: Take): Task<number> {
    for (let i = 0; i < count / tasks; i++) {
      const guard = yield* take();
      try {
        if (tasks > 1) yield* yieldNow();
      } finally {
        guard[Symbol.dispose]();
      }
    }
    return count / tasks;
  }
  return {
    "yield*": () => () => {
      const take = make();
      return runAll(times(tasks, () => takeTurns(take)));
    },
    await: () => () =>
      contend({ acquire: make(), release: (guard) => guard[Symbol.dispose]() }, count, tasks),
  };
}

function* takeLeanTurns(lock: lean.Semaphore, turns: number, waits: boolean): lean.Steps<number> {
  for (let i = 0; i < turns; i++) {
    yield* lock.acquire();
    if (waits) yield* lean.yieldNow();
    lock.release();
  }
  return turns;
}

function peers(permits: number, count: number, tasks: number): Record<string, Contender> {
  return {
    bare: () => () => contend(new BareSemaphore(permits), count, tasks),
    [THENABLE]: () => () => contend(new ThenableSemaphore(permits), count, tasks),
    [GENERATORS]: () => () => {
      const semaphore = new lean.Semaphore(permits);
      return lean.runAll(times(tasks, () => takeLeanTurns(semaphore, count / tasks, tasks > 1)));
    },
    "async-sema": async () => {
      const { Sema } = await import("async-sema");
      return () => contend(new Sema(permits, { capacity: tasks }), count, tasks);
    },
    ...withStd(({ Semaphore }) => () => contend(new Semaphore(permits), count, tasks)),
    Effect: withEffect(({ Effect, Semaphore, wait }) =>
      Effect.gen(function* () {
        const semaphore = yield* Semaphore.make(permits);
        const turn = semaphore.withPermit(tasks > 1 ? wait : Effect.void);
        const takeTurns = Effect.gen(function* () {
          for (let i = 0; i < count / tasks; i++) yield* turn;
          return count / tasks;
        });
        return sum(yield* Effect.all(times(tasks, () => takeTurns), { concurrency: "unbounded" }));
      })
    ),
    "async-mutex": async () => {
      const { Semaphore } = await import("async-mutex");
      return () => {
        const semaphore = new Semaphore(permits);
        const acquire = () => semaphore.acquire();
        return contend({ acquire, release: ([, release]) => release() }, count, tasks);
      };
    },
  };
}

function row(name: string, count: number, contenders: Record<string, Contender>): TimedRow {
  return { name, operations: count, expected: count, contenders };
}

function mutex(): () => Future<Guard> {
  const mutex = new Mutex();
  return () => mutex.lock();
}

function freeMutex(count: number): TimedRow {
  const unlock = (guard: Guard): number => (guard.unlock(), 1);
  return row("mutex, free", count, {
    ...own(mutex, count, 1),
    pend: () => () => run(new Machine(count, mutex(), unlock)),
    ...peers(1, count, 1),
  });
}

function contendedMutex(tasks: number): TimedRow {
  const count = Math.max(10_000, tasks);
  const contenders = { ...own(mutex, count, tasks), ...peers(1, count, tasks) };
  // None of these is the best on a long queue, where a batch can take them seconds.
  if (tasks > 1000) {
    for (const peer of ["Effect", "async-mutex", "@std/async"]) delete contenders[peer];
  }
  return {
    ...row(`mutex, ${tasks.toLocaleString("en")} contenders`, count, contenders),
    workload: "contended lock",
    headline: tasks === 10,
  };
}

async function holding(
  lock: { acquire(): Promise<unknown>; release(): void },
  callback: () => number,
): Promise<number> {
  await lock.acquire();
  try {
    return callback();
  } finally {
    lock.release();
  }
}

function withLock(count: number): TimedRow {
  async function repeat(section: (callback: () => number) => PromiseLike<number>): Promise<number> {
    let total = 0;
    for (let i = 0; i < count; i++) total += await section(() => 1);
    return total;
  }
  return row("mutex, with a callback", count, {
    "yield*": () => () =>
      run(function* () {
        const mutex = new Mutex();
        let total = 0;
        for (let i = 0; i < count; i++) total += yield* mutex.withLock(() => 1);
        return total;
      }),
    await: () => {
      const mutex = new Mutex();
      return () => repeat((callback) => mutex.withLock(callback));
    },
    bare: () => {
      const mutex = new BareSemaphore(1);
      return () => repeat((callback) => holding(mutex, callback));
    },
    "async-sema": async () => {
      const mutex = new (await import("async-sema")).Sema(1);
      return () => repeat((callback) => holding(mutex, callback));
    },
    "async-mutex": async () => {
      const mutex = new (await import("async-mutex")).Mutex();
      return () => repeat((callback) => mutex.runExclusive(callback));
    },
    Effect: peers(1, count, 1).Effect,
  });
}

function semaphore(): Take {
  const semaphore = new Semaphore(16);
  return () => semaphore.acquire();
}

/** Every tenth turn writes. */
function mostlyReading(read: Take, write: Take): Take {
  let turn = 0;
  return () => ++turn % 10 === 0 ? write() : read();
}

function sharedMutex(): Take {
  const mutex = new SharedMutex();
  return mostlyReading(() => mutex.lockShared(), () => mutex.lock());
}

function latch(waiters: number): TimedRow {
  return row("latch: park a task, release it", waiters, {
    "yield*": () => async () => {
      const latch = new Latch();
      let passed = 0;
      function* wait(): Task<void> {
        yield* latch.wait();
        passed++;
      }
      await runAll([...times(waiters, wait), function* () {
        yield* yieldNow();
        latch.open();
      }]);
      return passed;
    },
    await: () => () => {
      const latch = new Latch();
      return release(waiters, () => latch.wait(), () => latch.open());
    },
    bare: () => () => {
      const { promise, resolve } = Promise.withResolvers<void>();
      return release(waiters, () => promise, resolve);
    },
    Effect: withEffect(({ Effect, Latch }) =>
      Effect.gen(function* () {
        const latch = yield* Latch.make();
        const open = Effect.as(Effect.andThen(Effect.yieldNow, latch.open), 0);
        const work = [...times(waiters, () => Effect.as(latch.await, 1)), open];
        return sum(yield* Effect.all(work, { concurrency: "unbounded" }));
      })
    ),
  });
}

async function release(
  waiters: number,
  wait: () => PromiseLike<void>,
  open: () => void,
): Promise<number> {
  let passed = 0;
  const waiting = times(waiters, async () => {
    await wait();
    passed++;
  });
  // A thenable's `then` is called one microtask after its `await`.
  await null;
  open();
  await Promise.all(waiting);
  return passed;
}

export const rows: TimedRow[] = [
  { ...freeMutex(20_000), workload: "free lock" },
  { ...withLock(10_000), workload: "free lock" },
  ...[10, 1000, 100_000].map(contendedMutex),
  {
    ...row("semaphore of 16, 100 contenders", 10_000, {
      ...own(semaphore, 10_000, 100),
      ...peers(16, 10_000, 100),
    }),
    workload: "contended lock",
  },
  row("shared mutex, 100 contenders, one write in ten", 10_000, own(sharedMutex, 10_000, 100)),
  latch(5000),
];
