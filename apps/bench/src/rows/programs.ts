import { channel, type Guard, Mutex, type Receiver, type Sender } from "@pendant/sync";
import {
  all,
  mapConcurrent,
  never,
  race,
  retry,
  run,
  type Task,
  withTimeout,
  yieldNow,
} from "@pendant/task";
import type { Effect as EffectType, Queue as QueueType } from "effect";
import { withEffect, withStd } from "../peers.ts";
import { type Batch, GENERATORS, type Row } from "../row.ts";
import { one, oneAsync, repeat } from "../sequence-row.ts";
import { BareChannel, BareSemaphore, bareTimeout, untilAborted } from "./sync/bare.ts";
import { sum, times } from "./sync/drive.ts";
import * as lean from "./sync/generators.ts";
import { ends, type PromiseChannel, type PromiseLock } from "./sync/promise-loops.ts";

const LIMIT_MS = 1000;
const CAPACITY = 16;

/** A plain `setTimeout`, which is several times as fast as p-timeout or @std/async's `deadline`. */
function limit<T>(promise: Promise<T>): Promise<T> {
  return bareTimeout(promise, LIMIT_MS);
}

/** Readings are made, scaled and added up by three stages. Every receive has a time limit. */
function pipeline(count: number): Row {
  const scaled = (reading: number): number => reading * 2;

  function* source(to: Sender<number>): Task<void> {
    for (let value = 0; value < count; value++) yield* to.send(value);
  }
  function* scale(from: Receiver<number>, to: Sender<number>): Task<void> {
    for (let i = 0; i < count; i++) {
      yield* to.send(scaled((yield* withTimeout(from.receive(), LIMIT_MS)) as number));
    }
  }
  function* sink(from: Receiver<number>): Task<number> {
    let total = 0;
    for (let i = 0; i < count; i++) {
      total += (yield* withTimeout(from.receive(), LIMIT_MS)) as number;
    }
    return total;
  }

  function stages<C extends PromiseChannel>(
    [a, b]: C[],
    receive: (from: C) => PromiseLike<unknown>,
  ): (() => Promise<number | void>)[] {
    return [
      async () => {
        for (let value = 0; value < count; value++) await a.sender.send(value);
      },
      async () => {
        for (let i = 0; i < count; i++) await b.sender.send(scaled(await receive(a) as number));
      },
      async () => {
        let total = 0;
        for (let i = 0; i < count; i++) total += await receive(b) as number;
        return total;
      },
    ];
  }
  const byPromises = (open: () => PromiseChannel): Batch => () => {
    const work = stages(
      times(2, open),
      (from) => limit(from.receiver.receive() as Promise<number>),
    );
    return Promise.all(work.map((stage) => stage())).then(sum);
  };

  return {
    name: "program: three-stage pipeline with timeouts",
    headline: true,
    operations: count,
    expected: count * (count - 1),
    contenders: {
      "yield*": () => async () => {
        const [a, b] = times(2, () => channel<number>(CAPACITY));
        return (await run(all([source(a.sender), scale(a.receiver, b.sender), sink(b.receiver)])))[
          2
        ];
      },
      await: () => async () => {
        const channels = times(2, () => channel<number>(CAPACITY));
        return sum(
          await all(stages(channels, (from) => withTimeout(from.receiver.receive(), LIMIT_MS))),
        );
      },
      bare: () => byPromises(() => ends(new BareChannel(CAPACITY))),
      ...withStd(({ Channel }) => byPromises(() => ends(new Channel({ capacity: CAPACITY })))),
      Effect: withEffect(({ Effect, Queue }) => {
        type Stage = QueueType.Queue<number>;
        const source = Effect.fnUntraced(function* (to: Stage) {
          for (let value = 0; value < count; value++) yield* Queue.offer(to, value);
        });
        const scale = Effect.fnUntraced(function* (from: Stage, to: Stage) {
          const take = Effect.timeout(Queue.take(from), LIMIT_MS);
          for (let i = 0; i < count; i++) yield* Queue.offer(to, scaled(yield* take));
        });
        const sink = Effect.fnUntraced(function* (from: Stage) {
          const take = Effect.timeout(Queue.take(from), LIMIT_MS);
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* take;
          return total;
        });
        return Effect.gen(function* () {
          const a = yield* Queue.bounded<number>(CAPACITY);
          const b = yield* Queue.bounded<number>(CAPACITY);
          return (yield* Effect.all([source(a), scale(a, b), sink(b)], { concurrency: 3 }))[2];
        });
      }),
    },
  };
}

/**
 * Each request asks 8 shards under one time limit. Each shard races a replica that answers against
 * one that hangs and is cancelled, and every fourth shard fails once and is retried.
 */
function fanOut(requests: number): Row {
  const SHARDS = [0, 1, 2, 3, 4, 5, 6, 7];
  const BUSY = new Error("The shard is busy");
  const fails = (shard: number, attempt: number): boolean => shard % 4 === 0 && attempt === 1;

  function* replica(shard: number, attempt: number): Task<number> {
    yield* yieldNow();
    if (fails(shard, attempt)) throw BUSY;
    return shard;
  }
  const ask = (shard: number): Task<number> =>
    retry((attempt) => race([replica(shard, attempt), never()]), { minDelay: 0 });

  async function replicaAsync(shard: number, attempt: number): Promise<number> {
    await null;
    if (fails(shard, attempt)) throw BUSY;
    return shard;
  }
  async function raceAsync(shard: number, attempt: number): Promise<number> {
    const controller = new AbortController();
    try {
      return await Promise.race([replicaAsync(shard, attempt), untilAborted(controller.signal)]);
    } finally {
      controller.abort("lost");
    }
  }
  async function askBare(shard: number): Promise<number> {
    for (let attempt = 1;; attempt++) {
      try {
        return await raceAsync(shard, attempt);
      } catch (error) {
        if (attempt > 5) throw error;
      }
    }
  }
  const serving = (request: () => PromiseLike<number[]>): Batch => async () => {
    let total = 0;
    for (let i = 0; i < requests; i++) total += sum(await request());
    return total;
  };

  return {
    name: "program: fan-out with retry and cancellation",
    operations: requests,
    expected: requests * sum(SHARDS),
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < requests; i++) {
            total += sum(yield* withTimeout(all(SHARDS.map(ask)), LIMIT_MS));
          }
          return total;
        }),
      await: () => {
        const ask = (shard: number): Task<number> =>
          retry((attempt) => race([() => replicaAsync(shard, attempt), never()]), { minDelay: 0 });
        return serving(() => withTimeout(all(SHARDS.map(ask)), LIMIT_MS));
      },
      bare: () => serving(() => limit(Promise.all(SHARDS.map(askBare)))),
      "p-retry": async () => {
        const { default: pRetry } = await import("p-retry");
        const ask = (shard: number): Promise<number> =>
          pRetry((attempt) => raceAsync(shard, attempt), { minTimeout: 0 });
        return serving(() => limit(Promise.all(SHARDS.map(ask))));
      },
      Effect: withEffect(({ Effect, wait }) => {
        const replica = Effect.fnUntraced(function* (shard: number, attempt: number) {
          yield* wait;
          return fails(shard, attempt) ? yield* Effect.fail(BUSY) : shard;
        });
        const ask = (shard: number): EffectType.Effect<number, Error> => {
          let attempt = 0;
          const once = Effect.suspend(() =>
            Effect.raceFirst(replica(shard, ++attempt), Effect.never)
          );
          return Effect.retry(once, { times: 5 });
        };
        return Effect.gen(function* () {
          let total = 0;
          for (let i = 0; i < requests; i++) {
            const answers = Effect.forEach(SHARDS, ask, { concurrency: "unbounded" });
            total += sum(yield* Effect.timeout(answers, LIMIT_MS));
          }
          return total;
        });
      }),
    },
  };
}

/** Jobs run 32 at a time, each with a time limit. A job fetches a value, and stores it under a lock. */
function fanOutWithLock(count: number): Row {
  const WIDTH = 32;
  const jobs = times(count, () => 0);

  function* job(mutex: Mutex): Task<number> {
    const value = yield* one();
    const guard = yield* mutex.lock();
    try {
      return value * (yield* one());
    } finally {
      guard.unlock();
    }
  }
  async function jobAsync<G>(lock: PromiseLock<G>): Promise<number> {
    const value = await oneAsync();
    const guard = await lock.acquire();
    try {
      return value * await oneAsync();
    } finally {
      lock.release(guard);
    }
  }
  function* leanJob(lock: lean.Semaphore): lean.Steps<number> {
    const value = yield* lean.one();
    yield* lock.acquire();
    try {
      return value * (yield* lean.one());
    } finally {
      lock.release();
    }
  }
  function* leanLane(lock: lean.Semaphore): lean.Steps<number> {
    let total = 0;
    for (let i = 0; i < count / WIDTH; i++) total += yield* leanJob(lock);
    return total;
  }

  return {
    name: "program: fan-out with a lock",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () => {
        const mutex = new Mutex();
        return run(mapConcurrent(jobs, WIDTH, () => withTimeout(job(mutex), LIMIT_MS))).then(sum);
      },
      await: () => async () => {
        const mutex = new Mutex();
        const lock: PromiseLock<Guard> = {
          acquire: () => mutex.lock(),
          release: (guard) => guard.unlock(),
        };
        return sum(
          await mapConcurrent(jobs, WIDTH, () => withTimeout(() => jobAsync(lock), LIMIT_MS)),
        );
      },
      bare: () => () => {
        const lock = new BareSemaphore(1);
        const lane = repeat(count / WIDTH, () => limit(jobAsync(lock)));
        return Promise.all(times(WIDTH, lane)).then(sum);
      },
      // With no time limits.
      [GENERATORS]: () => () => {
        const lock = new lean.Semaphore(1);
        return lean.runAll(times(WIDTH, () => leanLane(lock)));
      },
      "p-map, async-sema": async () => {
        const [{ default: pMap }, { Sema }] = [await import("p-map"), await import("async-sema")];
        return () => {
          const lock = new Sema(1, { capacity: WIDTH });
          return pMap(jobs, () => limit(jobAsync(lock)), { concurrency: WIDTH }).then(sum);
        };
      },
      Effect: withEffect(({ Effect, Semaphore, wait }) =>
        Effect.gen(function* () {
          const store = (yield* Semaphore.make(1)).withPermit(wait);
          const job = Effect.timeout(Effect.zipWith(wait, store, (a, b) => a * b), LIMIT_MS);
          return sum(yield* Effect.forEach(jobs, () => job, { concurrency: WIDTH }));
        })
      ),
    },
  };
}

export const rows: Row[] = [pipeline(2000), fanOutWithLock(1600), fanOut(100)];
