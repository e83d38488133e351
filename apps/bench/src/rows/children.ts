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
import { GENERATORS, type Row } from "../row.ts";
import { one, oneAsync, repeat, sequence } from "../sequence-row.ts";
import { untilAborted } from "./sync/bare.ts";
import { sum, times } from "./sync/drive.ts";
import * as lean from "./sync/generators.ts";

const sized = (family: string, size: number): Pick<Row, "name" | "workload"> => ({
  name: `${family}, ${size.toLocaleString("en")} at once`,
  workload: family,
});

/** Past these sizes, one figure for the peer would take seconds. */
const EFFECT_MOST = 1000;
const EFFECTION_MOST = 10;

function* oneEffection(effection: typeof Effection): Effection.Operation<number> {
  yield* settled(effection);
  return 1;
}

function spawnAndJoin(size: number): Row {
  const batches = Math.ceil(1000 / size);
  async function joinAll(start: () => PromiseLike<number>): Promise<number> {
    let total = 0;
    for (let batch = 0; batch < batches; batch++) {
      const children = [];
      for (let i = 0; i < size; i++) children.push(start());
      for (let i = 0; i < size; i++) total += await children[i];
    }
    return total;
  }
  function* joinLean(): lean.Steps<number> {
    let total = 0;
    for (let batch = 0; batch < batches; batch++) {
      const jobs = [];
      for (let i = 0; i < size; i++) jobs.push(lean.spawn(lean.one()));
      for (let i = 0; i < size; i++) total += yield* lean.join(jobs[i]);
    }
    return total;
  }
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
      await: () => () => scope((s) => joinAll(() => s.spawn(oneAsync))),
      bare: () => () => joinAll(oneAsync),
      [GENERATORS]: () => () => lean.runAll([joinLean()]),
      ...size <= EFFECT_MOST && {
        Effect: withEffect(({ Effect, Fiber, wait }) =>
          Effect.gen(function* () {
            let total = 0;
            for (let batch = 0; batch < batches; batch++) {
              const fibers = [];
              for (let i = 0; i < size; i++) {
                fibers.push(yield* Effect.forkChild(wait, { startImmediately: true }));
              }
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
  const batches = Math.ceil(1000 / size);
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
  async function parkedAsync(wait: PromiseLike<never>): Promise<void> {
    try {
      await wait;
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
      await: () => async () => {
        for (let batch = 0; batch < batches; batch++) {
          await scope(async (s) => {
            let started = 0;
            const child = (): Promise<void> => (started++, parkedAsync(never()));
            for (let i = 0; i < size; i++) s.background(child);
            while (started < size) await yieldNow();
          });
        }
        return takeCleaned();
      },
      // Ten tasks share a signal. More would be slower, since each add searches its listeners.
      AbortSignal: () => async () => {
        for (let batch = 0; batch < batches; batch++) {
          const controllers = times(size / 10, () => new AbortController());
          const promises = [];
          for (const { signal } of controllers) {
            for (let i = 0; i < 10; i++) promises.push(parkedAsync(untilAborted(signal)));
          }
          for (const controller of controllers) controller.abort("cancelled");
          await Promise.allSettled(promises);
        }
        return takeCleaned();
      },
      ...size <= EFFECT_MOST &&
        {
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
        },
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
    workload: "map with a limit",
    headline: true,
    operations: count,
    expected: count * (count + 1) / 2,
    contenders: {
      "yield*": () => () => run(mapConcurrent(items, limit, addTask)).then(sum),
      await: () => async () => sum(await mapConcurrent(items, limit, add)),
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
      Effect: withEffect(({ Effect, wait }) =>
        Effect.map(
          Effect.forEach(items, (item) => Effect.as(wait, item + 1), {
            concurrency: limit,
          }),
          sum,
        )
      ),
    },
  };
}

export const rows: Row[] = [
  ...[10, 1000, 100_000].map(spawnAndJoin),
  ...[10, 1000].map(spawnAndCancel),
  mapLimited(10_000, 16),
  sequence("all of 4", 250, {
    *task() {
      return (yield* all([one(), one(), one(), one()]))[3];
    },
    await: async () => (await all([oneAsync, oneAsync, oneAsync, oneAsync]))[3],
    bare: async () => (await Promise.all([oneAsync(), oneAsync(), oneAsync(), oneAsync()]))[3],
    effect: ({ Effect, wait }) => {
      const each = Effect.all([wait, wait, wait, wait], { concurrency: "unbounded" });
      return Effect.map(each, (values) => values[3]);
    },
    effection: (effection) =>
      function* () {
        return (yield* effection.all([0, 1, 2, 3].map(() => oneEffection(effection))))[3];
      },
  }),
  sequence("race of 2, cancelling the loser", 250, {
    task: () => race([one(), never()]),
    await: () => race([oneAsync, never()]),
    peers: (count) => ({
      AbortSignal: () =>
        repeat(count, async () => {
          const controller = new AbortController();
          try {
            return await Promise.race([oneAsync(), untilAborted(controller.signal)]);
          } finally {
            controller.abort("lost");
          }
        }),
    }),
    effect: ({ Effect, wait }) => Effect.raceFirst(wait, Effect.never),
    effection: (effection) =>
      function* () {
        return (yield* effection.race([oneEffection(effection), effection.suspend()])) ?? 0;
      },
  }),
];
