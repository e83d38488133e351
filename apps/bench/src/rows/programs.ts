import { channel, type Receiver, type Sender } from "@pendant/sync";
import { all, never, race, retry, run, type Task, withTimeout, yieldNow } from "@pendant/task";
import type { Effect as EffectType, Queue as QueueType } from "effect";
import { withEffect } from "../peers.ts";
import type { Row } from "../row.ts";
import { BareChannel, bareTimeout } from "./sync/bare.ts";
import { sum, times } from "./sync/drive.ts";

const LIMIT_MS = 1000;
const CAPACITY = 16;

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

  return {
    name: "program: three-stage pipeline with timeouts",
    operations: count,
    expected: count * (count - 1),
    contenders: {
      "yield*": () => async () => {
        const [a, b] = times(2, () => channel<number>(CAPACITY));
        return (await run(all([source(a.sender), scale(a.receiver, b.sender), sink(b.receiver)])))[
          2
        ];
      },
      bare: () => async () => {
        const [a, b] = times(2, () => new BareChannel(CAPACITY));
        let total = 0;
        await Promise.all([
          async () => {
            for (let value = 0; value < count; value++) await a.send(value);
          },
          async () => {
            for (let i = 0; i < count; i++) {
              await b.send(scaled(await bareTimeout(a.receive(), LIMIT_MS)));
            }
          },
          async () => {
            for (let i = 0; i < count; i++) total += await bareTimeout(b.receive(), LIMIT_MS);
          },
        ].map((stage) => stage()));
        return total;
      },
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
  async function askAsync(shard: number): Promise<number> {
    for (let attempt = 1;; attempt++) {
      const controller = new AbortController();
      const hanging = new Promise<number>((_, reject) => {
        controller.signal.addEventListener("abort", reject, { once: true });
      });
      try {
        return await Promise.race([replicaAsync(shard, attempt), hanging]);
      } catch (error) {
        if (attempt > 5) throw error;
      } finally {
        controller.abort("lost");
      }
    }
  }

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
      bare: () => async () => {
        let total = 0;
        for (let i = 0; i < requests; i++) {
          total += sum(await bareTimeout(Promise.all(SHARDS.map(askAsync)), LIMIT_MS));
        }
        return total;
      },
      Effect: withEffect(({ Effect }) => {
        const replica = Effect.fnUntraced(function* (shard: number, attempt: number) {
          yield* Effect.yieldNow;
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

export const rows: Row[] = [pipeline(2000), fanOut(100)];
