import { timeoutOr } from "@pendant/futures";
import { broadcast, type Channel, channel, CLOSED, oneshot, watch } from "@pendant/sync";
import { type Task, yieldNow } from "@pendant/task";
import { withEffect, withEffection, withStd } from "../peers.ts";
import { type Batch, GENERATORS, THENABLE, type TimedRow } from "../row.ts";
import { BareChannel, bareTimeout } from "./sync/bare.ts";
import { awaitAll, Machine, runAll, sum, times } from "./sync/drive.ts";
import * as lean from "./sync/generators.ts";
import { ends, pingPong, sendOnes, stream } from "./sync/promise-loops.ts";
import { thenableChannel } from "./sync/thenables.ts";

const ALL_AT_ONCE = { concurrency: "unbounded" } as const;
const LIMIT_MS = 10_000;

const received = (value: unknown): number => typeof value === "number" ? value : 0;

function* produce({ sender }: Channel<number>, count: number): Task<void> {
  for (let i = 0; i < count; i++) yield* sender.send(1);
}

function* consume({ receiver }: Channel<number>, count: number): Task<number> {
  let total = 0;
  for (let i = 0; i < count; i++) total += (yield* receiver.receive()) as number;
  return total;
}

function streamRow(name: string, capacity: number, pairs: number, count: number): TimedRow {
  const each = count / pairs;
  return {
    name,
    workload: "buffered channel",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () => {
        const items = channel<number>(capacity);
        return runAll([
          ...times(pairs, () => produce(items, each)),
          ...times(pairs, () => consume(items, each)),
        ]);
      },
      pend: () => () => {
        const { sender, receiver } = channel<number>(capacity);
        return runAll([
          ...times(pairs, () => new Machine(each, () => sender.send(1), received)),
          ...times(pairs, () => new Machine(each, () => receiver.receive(), received)),
        ]);
      },
      await: () => () => stream(channel<number>(capacity), count, pairs),
      bare: () => () => stream(ends(new BareChannel(capacity)), count, pairs),
      [THENABLE]: () => () => stream(thenableChannel(), count, pairs),
      ...withStd(({ Channel }) => () => stream(ends(new Channel({ capacity })), count, pairs)),
      Effect: withEffect(({ Effect, Queue }) =>
        Effect.gen(function* () {
          const queue = yield* Queue.bounded<number>(capacity);
          const produce = Effect.gen(function* () {
            for (let i = 0; i < each; i++) yield* Queue.offer(queue, 1);
            return 0;
          });
          const consume = Effect.gen(function* () {
            let total = 0;
            for (let i = 0; i < each; i++) total += yield* Queue.take(queue);
            return total;
          });
          const work = [...times(pairs, () => produce), ...times(pairs, () => consume)];
          return sum(yield* Effect.all(work, ALL_AT_ONCE));
        })
      ),
    },
  };
}

function leanPingPong(count: number): Promise<number> {
  const [ping, pong] = times(2, () => new lean.Semaphore(0));
  return lean.runAll([serve(), ask()]);
  function* serve(): lean.Steps<void> {
    for (let i = 0; i < count; i++) {
      yield* ping.acquire();
      yield* pong.release();
    }
  }
  function* ask(): lean.Steps<number> {
    let total = 0;
    for (let i = 0; i < count; i++) {
      yield* ping.release();
      total += yield* pong.acquire();
    }
    return total;
  }
}

function pingPongRow(name: string, count: number, isTimed: boolean): TimedRow {
  const pair = (): [Channel<number>, Channel<number>] => [channel(1), channel(1)];
  const answer = ({ receiver }: Channel<number>) =>
    isTimed ? timeoutOr(receiver.receive(), LIMIT_MS, 0) : receiver.receive();
  const byPromises = (open: () => Pick<BareChannel, "send" | "receive">): Batch => () =>
    pingPong([ends(open()), ends(open())], count, ({ receiver }) => {
      const reply = receiver.receive() as Promise<unknown>;
      return isTimed ? bareTimeout(reply, LIMIT_MS) : reply;
    });
  return {
    name,
    workload: "ping-pong",
    headline: !isTimed,
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () => {
        const [ping, pong] = pair();
        return runAll([function* () {
          for (let i = 0; i < count; i++) {
            yield* pong.sender.send((yield* ping.receiver.receive()) as number);
          }
        }, function* () {
          let total = 0;
          for (let i = 0; i < count; i++) {
            yield* ping.sender.send(1);
            total += (yield* answer(pong)) as number;
          }
          return total;
        }]);
      },
      pend: () => () => {
        const [ping, pong] = pair();
        const serve = (step: number) => step & 1 ? pong.sender.send(1) : ping.receiver.receive();
        const ask = (step: number) => step & 1 ? answer(pong) : ping.sender.send(1);
        return runAll([
          new Machine<unknown>(2 * count, serve, () => 0),
          new Machine<unknown>(2 * count, ask, received),
        ]);
      },
      await: () => () => pingPong(pair(), count, answer),
      bare: () => byPromises(() => new BareChannel(1)),
      ...!isTimed && {
        [GENERATORS]: () => () => leanPingPong(count),
        [THENABLE]: () => () => pingPong([thenableChannel(), thenableChannel()], count),
      },
      // Its own `deadline` is slower than a plain `setTimeout`.
      ...withStd(({ Channel }) => byPromises(() => new Channel({ capacity: 1 }))),
      Effect: withEffect(({ Effect, Queue }) =>
        Effect.gen(function* () {
          const [ping, pong] = [yield* Queue.bounded<number>(1), yield* Queue.bounded<number>(1)];
          const answer = isTimed ? Effect.timeout(Queue.take(pong), LIMIT_MS) : Queue.take(pong);
          yield* Effect.forkChild(Effect.gen(function* () {
            for (let i = 0; i < count; i++) yield* Queue.offer(pong, yield* Queue.take(ping));
          }));
          let total = 0;
          for (let i = 0; i < count; i++) {
            yield* Queue.offer(ping, 1);
            total += yield* answer;
          }
          return total;
        })
      ),
      Effection: withEffection(({ createQueue, race, sleep, spawn }) =>
        function* () {
          const [ping, pong] = [createQueue<number, never>(), createQueue<number, never>()];
          void (yield* spawn(function* () {
            for (let i = 0; i < count; i++) pong.add((yield* ping.next()).value);
          }));
          let total = 0;
          for (let i = 0; i < count; i++) {
            ping.add(1);
            const reply = yield* (isTimed ? race([pong.next(), sleep(LIMIT_MS)]) : pong.next());
            total += reply!.value;
          }
          return total;
        }
      ),
    },
  };
}

function batchRow(count: number): TimedRow {
  return {
    name: "channel of 64, received in batches",
    workload: "buffered channel",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () => {
        const items = channel<number>(64);
        return runAll([produce(items, count), function* () {
          let total = 0;
          while (total < count) total += sum((yield* items.receiver.receiveMany()) as number[]);
          return total;
        }]);
      },
      await: () => async () => {
        const items = channel<number>(64);
        const sending = sendOnes(items, count);
        let total = 0;
        while (total < count) total += sum(await items.receiver.receiveMany() as number[]);
        await sending;
        return total;
      },
      Effect: withEffect(({ Effect, Queue }) =>
        Effect.gen(function* () {
          const queue = yield* Queue.bounded<number>(64);
          yield* Effect.forkChild(Effect.gen(function* () {
            for (let i = 0; i < count; i++) yield* Queue.offer(queue, 1);
          }));
          let total = 0;
          while (total < count) total += sum(yield* Queue.takeAll(queue));
          return total;
        })
      ),
    },
  };
}

function oneshotRow(count: number): TimedRow {
  function reply() {
    const { sender, receiver } = oneshot<number>();
    sender.send(1);
    return receiver.receive();
  }
  async function repeat(reply: () => PromiseLike<unknown>): Promise<number> {
    let total = 0;
    for (let i = 0; i < count; i++) total += await reply() as number;
    return total;
  }
  return {
    name: "oneshot: make, send, receive",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () =>
        runAll([function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += (yield* reply()) as number;
          return total;
        }]),
      await: () => () => repeat(reply),
      bare: () => () =>
        repeat(() => {
          const { promise, resolve } = Promise.withResolvers();
          resolve(1);
          return promise;
        }),
      Effect: withEffect(({ Deferred, Effect }) =>
        Effect.gen(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) {
            const deferred = yield* Deferred.make<number>();
            yield* Deferred.succeed(deferred, 1);
            total += yield* Deferred.await(deferred);
          }
          return total;
        })
      ),
    },
  };
}

/** The publisher pauses after each value. An operation is one value reaching one subscriber. */
function broadcastRow(values: number, subscribers: number): TimedRow {
  return {
    name: `broadcast to ${subscribers}, per delivery`,
    operations: values * subscribers,
    expected: values * subscribers,
    contenders: {
      "yield*": () => () => {
        const news = broadcast<number>(values);
        const readers = times(subscribers, () => news.subscribe()).map(
          function* (subscriber): Task<number> {
            for (let total = 0;;) {
              const delivery = yield* subscriber.receive();
              if (delivery === CLOSED) return total;
              total += delivery.value;
            }
          },
        );
        return runAll([...readers, function* () {
          for (let i = 0; i < values; i++) {
            news.send(1);
            yield* yieldNow();
          }
          news.close();
        }]);
      },
      await: () => async () => {
        const news = broadcast<number>(values);
        const readers = times(subscribers, async () => {
          let total = 0;
          for await (const { value } of news.subscribe()) total += value;
          return total;
        });
        for (let i = 0; i < values; i++) await news.send(1);
        news.close();
        return awaitAll(...readers);
      },
      Effect: withEffect(({ Effect, PubSub, wait }) =>
        Effect.scoped(Effect.gen(function* () {
          const news = yield* PubSub.sliding<number>(values);
          const subscriptions = yield* Effect.all(times(subscribers, () => PubSub.subscribe(news)));
          const readers = subscriptions.map((subscription) =>
            Effect.gen(function* () {
              let total = 0;
              while (total < values) total += yield* PubSub.take(subscription);
              return total;
            })
          );
          const publish = Effect.gen(function* () {
            for (let i = 0; i < values; i++) {
              yield* PubSub.publish(news, 1);
              yield* wait;
            }
            return 0;
          });
          return sum(yield* Effect.all([...readers, publish], ALL_AT_ONCE));
        }))
      ),
    },
  };
}

/** Two tasks take turns to raise a watched number, each waiting to see the other's change. */
function watchRow(count: number): TimedRow {
  return {
    name: "watch: set, wake a watcher",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () => {
        const level = watch(0);
        return runAll([0, 1].map(function* (first): Task<void> {
          for (let turn = first; turn < count; turn += 2) {
            yield* level.until((value) => value === turn);
            level.set(turn + 1);
          }
        })).then(() => level.value);
      },
      await: () => () => {
        const level = watch(0);
        return Promise.all([0, 1].map(async (first) => {
          for (let turn = first; turn < count; turn += 2) {
            await level.until((value) => value === turn);
            level.set(turn + 1);
          }
        })).then(() => level.value);
      },
    },
  };
}

export const rows: TimedRow[] = [
  { ...streamRow("channel of 64, per item", 64, 1, 20_000), headline: true },
  streamRow("channel of 64, 10 senders and 10 receivers", 64, 10, 20_000),
  pingPongRow("channel ping-pong", 5000, false),
  pingPongRow("channel ping-pong under a timeout", 250, true),
  batchRow(20_000),
  oneshotRow(10_000),
  broadcastRow(1024, 10),
  watchRow(10_000),
];
