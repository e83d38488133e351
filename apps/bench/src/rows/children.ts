import {
  all,
  mapConcurrent,
  never,
  race,
  run,
  type Scope,
  scope,
  type Task,
  yieldNow,
} from "@pendant/task";
import type * as Effection from "effection";
import { settled, withEffect, withEffection } from "../peers.ts";
import type { Row } from "../row.ts";
import { one, oneAsync, sequence } from "../sequence-row.ts";

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
const sized = (family: string, size: number): Pick<Row, "name" | "growth" | "headline"> => ({
  name: `${family}, ${size.toLocaleString("en")} at once`,
  growth: { family, size },
  headline: size === 10,
});

/** Past these sizes, one figure for the peer would take minutes. */
const EFFECT_MOST = 100_000;
const EFFECTION_MOST = 1000;

function* oneEffection(effection: typeof Effection): Effection.Operation<number> {
  yield* settled(effection);
  return 1;
}

function spawnAndJoin(size: number): Row {
  const batches = Math.ceil(2000 / size);
  return {
    ...sized("spawn, yield, join", size),
    operations: batches * size,
    expected: batches * size,
    contenders: {
      "yield*": () => () =>
        run(scope(function* (s) {
          let total = 0;
          for (let batch = 0; batch < batches; batch++) {
            const handles = [];
            for (let i = 0; i < size; i++) handles.push(s.spawn(one()));
            for (let i = 0; i < size; i++) total += yield* handles[i];
          }
          return total;
        })),
      bare: () => async () => {
        let total = 0;
        for (let batch = 0; batch < batches; batch++) {
          const promises = [];
          for (let i = 0; i < size; i++) promises.push(oneAsync());
          for (let i = 0; i < size; i++) total += await promises[i];
        }
        return total;
      },
      ...size <= EFFECT_MOST && {
        Effect: withEffect(({ Effect, Fiber }) =>
          Effect.gen(function* () {
            const child = Effect.as(Effect.yieldNow, 1);
            let total = 0;
            for (let batch = 0; batch < batches; batch++) {
              const fibers = [];
              for (let i = 0; i < size; i++) fibers.push(yield* Effect.forkChild(child));
              for (let i = 0; i < size; i++) total += yield* Fiber.join(fibers[i]);
            }
            return total;
          })
        ),
      },
      ...size <= EFFECTION_MOST && {
        Effection: withEffection((effection) =>
          function* () {
            let total = 0;
            for (let batch = 0; batch < batches; batch++) {
              const tasks = [];
              for (let i = 0; i < size; i++) {
                tasks.push(yield* effection.spawn(() => oneEffection(effection)));
              }
              for (let i = 0; i < size; i++) total += yield* tasks[i];
            }
            return total;
          }
        ),
      },
    },
  };
}

/** Every contender counts the cleanups that ran. */
function spawnAndCancel(size: number): Row {
  const batches = Math.ceil(2000 / size);
  let cleaned = 0;
  const takeCleaned = (): number => [cleaned, cleaned = 0][0];
  function* parked(): Task<void> {
    try {
      yield* never();
    } finally {
      cleaned++;
    }
  }
  function* parkAll(s: Scope): Task<void> {
    for (let i = 0; i < size; i++) s.background(parked());
    yield* yieldNow();
  }
  async function parkedAsync(signal: AbortSignal): Promise<void> {
    try {
      await new Promise((_, reject) => signal.addEventListener("abort", reject, { once: true }));
    } finally {
      cleaned++;
    }
  }
  return {
    ...sized("spawn, park, cancel", size),
    operations: batches * size,
    expected: batches * size,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          for (let batch = 0; batch < batches; batch++) {
            yield* scope(parkAll);
          }
          return takeCleaned();
        }),
      // One signal for each task: a shared one searches its listeners on every add.
      bare: () => async () => {
        for (let batch = 0; batch < batches; batch++) {
          const controllers = Array.from({ length: size }, () => new AbortController());
          const promises = controllers.map(({ signal }) => parkedAsync(signal));
          for (const controller of controllers) controller.abort("cancelled");
          await Promise.allSettled(promises);
        }
        return takeCleaned();
      },
      Effect: withEffect(({ Effect, Fiber }) =>
        Effect.gen(function* () {
          const child = Effect.ensuring(Effect.never, Effect.sync(() => cleaned++));
          for (let batch = 0; batch < batches; batch++) {
            const fibers = [];
            for (let i = 0; i < size; i++) {
              fibers.push(yield* Effect.forkChild(child, { startImmediately: true }));
            }
            yield* Fiber.interruptAll(fibers);
          }
          return takeCleaned();
        })
      ),
      ...size <= EFFECTION_MOST && {
        Effection: withEffection(({ scoped, spawn, suspend, withResolvers }) =>
          function* () {
            for (let batch = 0; batch < batches; batch++) {
              yield* scoped(function* () {
                const allParked = withResolvers<void>();
                for (let i = 0; i < size; i++) {
                  void (yield* spawn(function* () {
                    try {
                      if (i === size - 1) allParked.resolve();
                      yield* suspend();
                    } finally {
                      cleaned++;
                    }
                  }));
                }
                yield* allParked.operation;
              });
            }
            return takeCleaned();
          }
        ),
      },
    },
  };
}

function mapLimited(count: number, limit: number): Row {
  const items = Array.from({ length: count }, (_, i) => i);
  function* addTask(item: number): Task<number> {
    yield* yieldNow();
    return item + 1;
  }
  const add = async (item: number): Promise<number> => {
    await null;
    return item + 1;
  };
  return {
    name: `map, ${limit} at a time`,
    operations: count,
    expected: count * (count + 1) / 2,
    contenders: {
      "yield*": () => () => run(mapConcurrent(items, limit, addTask)).then(sum),
      bare: () => async () => {
        const results: number[] = [];
        const lane = async (): Promise<void> => {
          for (let i; (i = results.length) < count;) {
            results.push(0);
            results[i] = await add(items[i]);
          }
        };
        await Promise.all(Array.from({ length: limit }, lane));
        return sum(results);
      },
      "p-map": async () => {
        const { default: pMap } = await import("p-map");
        return () => pMap(items, add, { concurrency: limit }).then(sum);
      },
      "@henrygd/queue": async () => {
        const { newQueue } = await import("@henrygd/queue");
        return () => newQueue(limit).all(items.map((item) => () => add(item))).then(sum);
      },
      Effect: withEffect(({ Effect }) =>
        Effect.map(
          Effect.forEach(items, (item) => Effect.as(Effect.yieldNow, item + 1), {
            concurrency: limit,
          }),
          sum,
        )
      ),
    },
  };
}

export const rows: Row[] = [
  ...[10, 1000, 100_000, 1_000_000].map(spawnAndJoin),
  ...[10, 1000, 100_000].map(spawnAndCancel),
  mapLimited(10_000, 16),
  sequence("all of 4", 500, {
    *task() {
      return (yield* all([one(), one(), one(), one()]))[3];
    },
    bare: async () => (await Promise.all([oneAsync(), oneAsync(), oneAsync(), oneAsync()]))[3],
    effect: ({ Effect }) => {
      const child = Effect.as(Effect.yieldNow, 1);
      const each = Effect.all([child, child, child, child], { concurrency: "unbounded" });
      return Effect.map(each, (values) => values[3]);
    },
    effection: (effection) =>
      function* () {
        return (yield* effection.all([0, 1, 2, 3].map(() => oneEffection(effection))))[3];
      },
  }),
  sequence("race of 2, cancelling the loser", 500, {
    task: () => race([one(), never()]),
    bare: async () => {
      const controller = new AbortController();
      const loser = new Promise<number>((_, reject) => {
        controller.signal.addEventListener("abort", reject, { once: true });
      });
      try {
        return await Promise.race([oneAsync(), loser]);
      } finally {
        controller.abort("lost");
      }
    },
    effect: ({ Effect }) => Effect.raceFirst(Effect.as(Effect.yieldNow, 1), Effect.never),
    effection: (effection) =>
      function* () {
        return (yield* effection.race([oneEffection(effection), effection.suspend()])) ?? 0;
      },
  }),
];
