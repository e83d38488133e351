import { run, type Task, yieldNow } from "@pendant/task";
import type * as EffectLibrary from "effect";
import type * as Effection from "effection";
import { withEffect, withEffection } from "./peers.ts";
import type { TimedRow } from "./row.ts";

/** A row that does one thing after another, each of which gives 1. */
export function sequence(name: string, count: number, steps: {
  task: () => Task<number>;
  bare: () => Promise<number>;
  effect: (library: typeof EffectLibrary) => EffectLibrary.Effect.Effect<number, unknown>;
  effection?: (library: typeof Effection) => () => Effection.Operation<number>;
}): TimedRow {
  const { task, bare, effect, effection } = steps;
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
      bare: () => async () => {
        let total = 0;
        for (let i = 0; i < count; i++) total += await bare();
        return total;
      },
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
