// A peer is loaded only in the process that times it.
import type * as EffectLibrary from "effect";
import type * as Effection from "effection";
import type { Contender } from "./row.ts";

/** A contender that runs one Effect program for each batch. */
export function withEffect(
  program: (library: typeof EffectLibrary) => EffectLibrary.Effect.Effect<unknown, unknown>,
): Contender {
  return async () => {
    const library = await import("effect");
    const effect = program(library);
    return () => library.Effect.runPromise(effect);
  };
}

/** A contender that runs one Effection operation for each batch. */
export function withEffection(
  program: (library: typeof Effection) => () => Effection.Operation<unknown>,
): Contender {
  return async () => {
    const library = await import("effection");
    const operation = program(library);
    return () => library.run(operation);
  };
}

/** Effection's one wait that needs no timer: an action that resolves at once. */
export function settled({ action }: typeof Effection): Effection.Operation<void> {
  return action<void>((resolve) => {
    resolve();
    return () => {};
  });
}
