import { run, type Task, yieldNow } from "@pendant/task";
import type { Effect } from "effect";
import type * as Effection from "effection";
import { type EffectLibrary, withEffect, withEffection } from "./peers.ts";
import type { Contender, TimedRow } from "./row.ts";

/** A batch that awaits `count` steps in turn, and adds up what they give. */
export function repeat(count: number, step: () => PromiseLike<number>): () => Promise<number> {
  return async () => {
    let total = 0;
    for (let i = 0; i < count; i++) total += await step();
    return total;
  };
}

/** A row that does one thing after another, each of which gives 1. */
export function sequence(name: string, count: number, steps: {
  task: () => Task<number>;
  await: () => PromiseLike<number>;
  bare?: () => Promise<number>;
  effect: (library: EffectLibrary) => Effect.Effect<number, unknown>;
  effection?: (library: typeof Effection) => () => Effection.Operation<number>;
  peers?: (count: number) => Record<string, Contender>;
}): TimedRow {
  const { task, bare, effect, effection, peers } = steps;
  return {
    name,
    operations: count,
    expected: count,
    contenders: {
      "yield*": () => () =>
        run(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* task();
          return total;
        }),
      await: () => repeat(count, steps.await),
      ...bare && { bare: () => repeat(count, bare) },
      ...peers?.(count),
      Effect: withEffect((library) => {
        const step = effect(library);
        return library.Effect.gen(function* () {
          let total = 0;
          for (let i = 0; i < count; i++) total += yield* step;
          return total;
        });
      }),
      ...effection && {
        Effection: withEffection((library) => {
          const step = effection(library);
          return function* () {
            let total = 0;
            for (let i = 0; i < count; i++) total += yield* step();
            return total;
          };
        }),
      },
    },
  };
}

/** The smallest task that waits. */
export function* one(): Task<number> {
  yield* yieldNow();
  return 1;
}

export async function oneAsync(): Promise<number> {
  await null;
  return 1;
}
