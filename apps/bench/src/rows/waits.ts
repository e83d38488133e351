import { type Future, join, ready, select, sleep, ValueProvider } from "@pendant/futures";
import { channel } from "@pendant/sync";
import { run, scope, yieldNow } from "@pendant/task";
import type { Effect } from "effect";
import { type EffectLibrary, withEffect, withStd } from "../peers.ts";
import { type Contender, OUTSIDE, THENABLE, type TimedRow } from "../row.ts";
import { Machine, times } from "./sync/drive.ts";
import { Thenable } from "./sync/thenables.ts";

const COUNT = 5000;

type Step<F> = () => () => F;

function awaiting(step: Step<PromiseLike<unknown>>): Contender {
  return () => async () => {
    const next = step();
    let done = 0;
    for (; done < COUNT; done++) await next();
    return done;
  };
}

/** A row that waits for one future after another. Each step is set up anew for each batch. */
function steps(name: string, step: Step<Future<unknown>>, others: {
  bare?: Step<PromiseLike<unknown>>;
  effect?: (library: EffectLibrary) => Effect.Effect<unknown, unknown>;
}): TimedRow {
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

function readyFuture(): TimedRow {
  const step: Step<Future<number>> = () => () => ready(1);
  const row = steps("ready future", step, { bare: () => () => Promise.resolve(1) });
  const thenable = awaiting(() => () => new Thenable() as PromiseLike<unknown>);
  return {
    ...row,
    contenders: { ...row.contenders, [OUTSIDE]: awaiting(step), [THENABLE]: thenable },
  };
}

function provided(): () => Future<number> {
  const provider = new ValueProvider<number>();
  return () => {
    const future = provider.get();
    provider.resolve(1);
    return future;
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
      await: () => () =>
        scope(async (s) => {
          let started = 0;
          const sleeper = async (): Promise<void> => await sleep(delay(started++));
          for (let i = 0; i < count; i++) s.background(sleeper);
          while (started < count) await yieldNow();
          return started;
        }),
      // One signal for each: a shared one searches its listeners on every add.
      ...withStd((std) => async () => {
        const controllers = times(count, () => new AbortController());
        const sleepers = controllers.map(({ signal }, i) => std.delay(delay(i), { signal }));
        for (const controller of controllers) controller.abort("cancelled");
        return (await Promise.allSettled(sleepers)).length;
      }),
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
            fibers.push(
              yield* Effect.forkChild(Effect.sleep(delay(fibers.length)), {
                startImmediately: true,
              }),
            );
          }
          yield* Fiber.interruptAll(fibers);
          return fibers.length;
        })
      ),
    },
  };
}

export const rows: TimedRow[] = [
  readyFuture(),
  steps("provider: get, resolve, wait", provided, DEFERRED),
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
  timers(1000),
];
