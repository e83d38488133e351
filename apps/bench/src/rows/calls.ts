import {
  fromPromise,
  retry,
  run,
  type Scope,
  scope,
  type Task,
  withTimeout,
  yieldNow,
} from "@pendant/task";
import type { Effect as EffectType } from "effect";
import type { Operation } from "effection";
import { importEffect, settled, withEffect, withEffection, withStd } from "../peers.ts";
import { GENERATORS, type Row } from "../row.ts";
import { one, oneAsync, repeat, sequence } from "../sequence-row.ts";
import { bareTimeout } from "./sync/bare.ts";
import * as lean from "./sync/generators.ts";

function call(count: number): Row {
  // deno-lint-ignore require-yield
  function* increment(value: number): Task<number> {
    return value + 1;
  }
  // deno-lint-ignore require-await
  const incrementAsync = async (value: number): Promise<number> => value + 1;
  async function callAsync(): Promise<number> {
    let total = 0;
    for (let i = 0; i < count; i++) total = await incrementAsync(total);
    return total;
  }
  return {
    name: "call a task that does not wait",
    workload: "calls",
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total = yield* increment(total);
          return total;
        }),
      await: () => callAsync,
      bare: () => callAsync,
      Effect: withEffect(({ Effect }) => {
        // deno-lint-ignore require-yield
        const increment = Effect.fnUntraced(function* (value: number) {
          return value + 1;
        });
        return Effect.gen(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total = yield* increment(total);
          return total;
        });
      }),
    },
  };
}

function callAndWait(depth: number): Row {
  const count = Math.ceil(20_000 / (depth + 3));
  function* descend(left: number): Task<number> {
    if (left > 1) return 1 + (yield* descend(left - 1));
    yield* yieldNow();
    return 1;
  }
  async function descendAsync(left: number): Promise<number> {
    if (left > 1) return 1 + await descendAsync(left - 1);
    await null;
    return 1;
  }
  return {
    name: `call ${depth} deep, wait once`,
    workload: "calls",
    operations: count,
    expected: count * depth,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* descend(depth);
          return total;
        }),
      await: () => repeat(count, () => descendAsync(depth)),
      bare: () => repeat(count, () => descendAsync(depth)),
      Effect: withEffect(({ Effect, wait }) => {
        const descend: (left: number) => EffectType.Effect<number> = Effect.fnUntraced(
          function* (left: number) {
            if (left > 1) return 1 + (yield* descend(left - 1));
            yield* wait;
            return 1;
          },
        );
        return Effect.gen(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* descend(depth);
          return total;
        });
      }),
      Effection: withEffection((effection) => {
        function* descend(left: number): Operation<number> {
          if (left > 1) return 1 + (yield* descend(left - 1));
          yield* settled(effection);
          return 1;
        }
        return function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* descend(depth);
          return total;
        };
      }),
    },
  };
}

const FLAKY = new Error("The first attempt fails");

function* flaky(attempt: number): Task<number> {
  yield* yieldNow();
  if (attempt === 1) throw FLAKY;
  return 1;
}

async function flakyAsync(attempt: number): Promise<number> {
  await null;
  if (attempt === 1) throw FLAKY;
  return 1;
}

async function deferAndAwait(s: Scope): Promise<number> {
  s.defer(() => {});
  await null;
  return 1;
}

function* deferAndWait(s: Scope): Task<number> {
  s.defer(() => {});
  yield* yieldNow();
  return 1;
}

function* waitForPromises(count: number): lean.Steps<number> {
  let total = 0;
  for (let i = 0; i < count; i++) total += yield* lean.until(Promise.resolve(1));
  return total;
}

export const rows: Row[] = [
  call(50_000),
  callAndWait(8),
  sequence("wait for a promise", 5000, {
    task: () => fromPromise(Promise.resolve(1)),
    await: () => Promise.resolve(1),
    bare: () => Promise.resolve(1),
    peers: (count) => ({ [GENERATORS]: () => () => lean.runAll([waitForPromises(count)]) }),
    effect: ({ Effect }) => Effect.promise(() => Promise.resolve(1)),
    effection: ({ until }) => () => until(Promise.resolve(1)),
  }),
  sequence("task under a timeout", 250, {
    task: () => withTimeout(one(), 1000),
    await: () => withTimeout(oneAsync, 1000),
    // At their timeout these stop waiting, but do not stop the work.
    peers: (count) => ({
      setTimeout: () => repeat(count, () => bareTimeout(oneAsync(), 1000)),
      "p-timeout": async () => {
        const { default: pTimeout } = await import("p-timeout");
        return repeat(count, () => pTimeout(oneAsync(), { milliseconds: 1000 }));
      },
      ...withStd(({ deadline }) => repeat(count, () => deadline(oneAsync(), 1000))),
    }),
    effect: ({ Effect, wait }) => Effect.timeout(wait, 1000),
    effection: (effection) => () =>
      effection.race([
        (function* () {
          yield* settled(effection);
          return 1;
        })(),
        (function* () {
          yield* effection.sleep(1000);
          return 0;
        })(),
      ]),
  }),
  sequence("scope with cleanup", 500, {
    task: () => scope(deferAndWait),
    await: () => scope(deferAndAwait),
    peers: (count) => ({
      AsyncDisposableStack: () =>
        repeat(count, async () => {
          await using stack = new AsyncDisposableStack();
          stack.defer(() => {});
          await null;
          return 1;
        }),
    }),
    effect: ({ Effect, wait }) =>
      Effect.scoped(Effect.gen(function* () {
        yield* Effect.addFinalizer(() => Effect.void);
        yield* wait;
        return 1;
      })),
    effection: (effection) => () =>
      effection.scoped(function* () {
        yield* effection.ensure(() => {});
        yield* settled(effection);
        return 1;
      }),
  }),
  sequence("retry after one failure", 500, {
    task: () => retry(flaky, { minDelay: 0 }),
    await: () => retry(flakyAsync, { minDelay: 0 }),
    // The retry of @std/async is left out: it waits on a host timer even for no time.
    peers: (count) => ({
      "p-retry": async () => {
        const { default: pRetry } = await import("p-retry");
        return repeat(count, () => pRetry(flakyAsync, { minTimeout: 0 }));
      },
    }),
    bare: async () => {
      for (let attempt = 1;; attempt++) {
        try {
          return await flakyAsync(attempt);
        } catch (error) {
          if (attempt > 5) throw error;
        }
      }
    },
    effect: ({ Effect, wait }) =>
      Effect.suspend(() => {
        let attempt = 0;
        return Effect.retry(
          Effect.flatMap(
            wait,
            () => ++attempt === 1 ? Effect.fail(FLAKY) : Effect.succeed(1),
          ),
          { times: 5 },
        );
      }),
  }),
  {
    name: "run a task from async code",
    operations: 1000,
    expected: 1000,
    contenders: {
      "yield*": () => repeat(1000, () => run(one)),
      await: () => repeat(1000, () => run(oneAsync)),
      Effect: async () => {
        const { Effect, wait } = await importEffect();
        return repeat(1000, () => Effect.runPromise(wait));
      },
      Effection: async () => {
        const effection = await import("effection");
        return repeat(1000, () =>
          effection.run(function* () {
            yield* settled(effection);
            return 1;
          }));
      },
    },
  },
];
