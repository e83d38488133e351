import {
  type Future,
  join,
  Notification,
  ready,
  select,
  sleep,
  timeout,
  timeoutOr,
  ValueListProvider,
  ValueProvider,
} from "@pendant/futures";
import { channel, Latch } from "@pendant/sync";
import { run, scope, yieldNow } from "@pendant/task";
import type * as EffectLibrary from "effect";
import { withEffect } from "../peers.ts";
import type { Contender, TimedRow } from "../row.ts";
import { Machine, times } from "./sync/drive.ts";

const COUNT = 5000;

type Step<F> = () => () => F;

/** A row that waits for one future after another. Each step is set up anew for each batch. */
function steps(name: string, step: Step<Future<unknown>>, others: {
  bare?: Step<PromiseLike<unknown>>;
  effect?: (library: typeof EffectLibrary) => EffectLibrary.Effect.Effect<unknown, unknown>;
}): TimedRow {
  const awaiting = (step: Step<PromiseLike<unknown>>): Contender => () => async () => {
    const next = step();
    let done = 0;
    for (; done < COUNT; done++) await next();
    return done;
  };
  const contenders: Record<string, Contender> = {
    "yield*": () => () =>
      run(function* () {
        const next = step();
        let done = 0;
        for (; done < COUNT; done++) yield* next();
        return done;
      }),
    pend: () => () => run(new Machine(COUNT, step(), () => 1)),
    await: awaiting(step),
  };
  const { bare, effect } = others;
  if (bare !== undefined) contenders.bare = awaiting(bare);
  if (effect !== undefined) {
    contenders.Effect = withEffect((library) => {
      const next = effect(library);
      return library.Effect.gen(function* () {
        let done = 0;
        for (; done < COUNT; done++) yield* next;
        return done;
      });
    });
  }
  return { name, operations: COUNT, expected: COUNT, contenders };
}

/** Asks a provider for a future, and then resolves it. */
function provided<P>(
  make: () => P,
  get: (provider: P) => Future<unknown>,
  resolve: (provider: P) => void,
) {
  return () => {
    const provider = make();
    return () => {
      const future = get(provider);
      resolve(provider);
      return future;
    };
  };
}

const DEFERRED: Parameters<typeof steps>[2] = {
  bare: () => () => {
    const { promise, resolve } = Promise.withResolvers();
    resolve(1);
    return promise;
  },
  effect: ({ Deferred, Effect }) =>
    Effect.suspend(() => {
      const deferred = Deferred.makeUnsafe<number>();
      Deferred.doneUnsafe(deferred, Effect.succeed(1));
      return Deferred.await(deferred);
    }),
};

/** Starts `count` tasks that sleep until scattered times, and cancels them. */
function timers(count: number): TimedRow {
  const delay = (index: number): number => 60_000 + (index * 7919) % 60_000;
  return {
    name: `start and cancel ${count.toLocaleString("en")} sleepers`,
    growth: { family: "sleepers", size: count },
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () =>
        run(scope(function* (s) {
          let started = 0;
          while (started < count) s.background(sleep(delay(started++)));
          yield* yieldNow();
          return started;
        })),
      await: () => async () => {
        const stop = new Latch();
        let index = 0;
        const sleepers = times(count, () => timeoutOr(stop.wait(), delay(index++), 0).then());
        stop.open();
        return (await Promise.all(sleepers)).length;
      },
      bare: () => async () => {
        const cancels: (() => void)[] = [];
        const sleepers = times(count, () =>
          new Promise<void>((resolve) => {
            const timer = setTimeout(resolve, delay(cancels.length));
            cancels.push(() => resolve(clearTimeout(timer)));
          }));
        for (const cancel of cancels) cancel();
        return (await Promise.all(sleepers)).length;
      },
      Effect: withEffect(({ Effect, Fiber }) =>
        Effect.gen(function* () {
          const fibers = [];
          while (fibers.length < count) {
            fibers.push(yield* Effect.forkChild(Effect.sleep(delay(fibers.length))));
          }
          yield* Effect.yieldNow;
          yield* Fiber.interruptAll(fibers);
          return fibers.length;
        })
      ),
    },
  };
}

export const rows: TimedRow[] = [
  steps(
    "provider: get, resolve, wait",
    provided(() => new ValueProvider<number>(), (p) => p.get(), (p) => p.resolve(1)),
    DEFERRED,
  ),
  steps(
    "list provider: request, match, wait",
    provided(
      () => new ValueListProvider<number, number>(),
      (p) => p.get(1),
      (p) => p.resolveFirstMatching((request) => request),
    ),
    DEFERRED,
  ),
  steps(
    "notification: listen, notify, wait",
    provided(() => new Notification(), (n) => n.wait(), (n) => n.notify()),
    DEFERRED,
  ),
  steps("select an idle channel and a ready future", () => {
    const { receiver } = channel(1);
    return () => select({ idle: receiver.receive(), ready: ready(1) });
  }, {
    bare: () => {
      const idle = new Promise(() => {});
      return () => Promise.race([idle, Promise.resolve(1)]);
    },
    effect: ({ Effect }) => Effect.raceFirst(Effect.never, Effect.succeed(1)),
  }),
  steps("join two ready futures", () => () => join(ready(1), ready(2)), {
    bare: () => () => Promise.all([Promise.resolve(1), Promise.resolve(2)]),
    effect: ({ Effect }) => Effect.zip(Effect.succeed(1), Effect.succeed(2), { concurrent: true }),
  }),
  steps("time out an idle channel", () => {
    const { receiver } = channel(1);
    return () => timeout(receiver.receive(), 0);
  }, { effect: ({ Effect }) => Effect.timeoutOption(Effect.never, 0) }),
  ...[1000, 100_000].map(timers),
];
