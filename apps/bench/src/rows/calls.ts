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
import { settled, withEffect, withEffection } from "../peers.ts";
import type { Row } from "../row.ts";
import { one, oneAsync, sequence } from "../sequence-row.ts";

function call(count: number): Row {
  // deno-lint-ignore require-yield
  function* increment(value: number): Task<number> {
    return value + 1;
  }
  // deno-lint-ignore require-await
  const incrementAsync = async (value: number): Promise<number> => value + 1;
  return {
    name: "call a task that does not wait",
    headline: true,
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total = yield* increment(total);
          return total;
        }),
      bare: () => async () => {
        let total = 0;
        for (let i = 0; i < count; i++) total = await incrementAsync(total);
        return total;
      },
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
    operations: count,
    expected: count * depth,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* descend(depth);
          return total;
        }),
      bare: () => async () => {
        let total = 0;
        for (let i = 0; i < count; i++) total += await descendAsync(depth);
        return total;
      },
      Effect: withEffect(({ Effect }) => {
        const descend: (left: number) => EffectType.Effect<number> = Effect.fnUntraced(
          function* (left: number) {
            if (left > 1) return 1 + (yield* descend(left - 1));
            yield* Effect.yieldNow;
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

function* deferAndWait(s: Scope): Task<number> {
  s.defer(() => {});
  yield* yieldNow();
  return 1;
}

export const rows: Row[] = [
  call(50_000),
  ...[1, 8, 64].map(callAndWait),
  sequence("wait for a promise", 5000, {
    task: () => fromPromise(Promise.resolve(1)),
    bare: () => Promise.resolve(1),
    effect: ({ Effect }) => Effect.promise(() => Promise.resolve(1)),
    effection: ({ until }) => () => until(Promise.resolve(1)),
  }),
  sequence("task under a timeout", 1000, {
    task: () => withTimeout(one(), 1000),
    bare: () =>
      new Promise((resolve, reject) => {
        const timer = setTimeout(reject, 1000);
        oneAsync().then(resolve, reject).finally(() => clearTimeout(timer));
      }),
    effect: ({ Effect }) => Effect.timeout(Effect.as(Effect.yieldNow, 1), 1000),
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
  sequence("scope with cleanup", 2000, {
    task: () => scope(deferAndWait),
    bare: async () => {
      await using stack = new AsyncDisposableStack();
      stack.defer(() => {});
      return await oneAsync();
    },
    effect: ({ Effect }) =>
      Effect.scoped(Effect.gen(function* () {
        yield* Effect.addFinalizer(() => Effect.void);
        yield* Effect.yieldNow;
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
    bare: async () => {
      const tryOnce = async (attempt: number): Promise<number> => {
        await null;
        if (attempt === 1) throw FLAKY;
        return 1;
      };
      for (let attempt = 1;; attempt++) {
        try {
          return await tryOnce(attempt);
        } catch (error) {
          if (attempt > 5) throw error;
        }
      }
    },
    effect: ({ Effect }) =>
      Effect.suspend(() => {
        let attempt = 0;
        return Effect.retry(
          Effect.flatMap(
            Effect.yieldNow,
            () => ++attempt === 1 ? Effect.fail(FLAKY) : Effect.succeed(1),
          ),
          { times: 5 },
        );
      }),
  }),
  {
    name: "run a task from async code",
    operations: 2000,
    expected: 2000,
    contenders: {
      "yield*": () => repeatAsync(2000, () => run(one)),
      Effect: async () => {
        const { Effect } = await import("effect");
        const effect = Effect.as(Effect.yieldNow, 1);
        return repeatAsync(2000, () => Effect.runPromise(effect));
      },
      Effection: async () => {
        const effection = await import("effection");
        return repeatAsync(2000, () =>
          effection.run(function* () {
            yield* settled(effection);
            return 1;
          }));
      },
    },
  },
];

function repeatAsync(count: number, step: () => PromiseLike<number>): () => Promise<number> {
  return async () => {
    let total = 0;
    for (let i = 0; i < count; i++) total += await step();
    return total;
  };
}
