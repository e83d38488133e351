// A peer is loaded only in the process that times it.
import process from "node:process";
import type * as WholeEffect from "effect";
import type * as Effection from "effection";
import type { Batch, Contender } from "./row.ts";

/** The modules that the rows use. Importing all of Effect would take longer than timing it. */
const EFFECT_MODULES = [
  "Deferred",
  "Effect",
  "Fiber",
  "Latch",
  "PubSub",
  "Queue",
  "Semaphore",
  "Stream",
] as const;

export type EffectLibrary = Pick<typeof WholeEffect, typeof EFFECT_MODULES[number]> & {
  /** Effect's cheapest wait, which gives 1. Its `yieldNow` goes through `setImmediate`. */
  readonly wait: WholeEffect.Effect.Effect<number>;
};

export async function importEffect(): Promise<EffectLibrary> {
  const library = Object.fromEntries(
    await Promise.all(EFFECT_MODULES.map(async (name) => [name, await import(`effect/${name}`)])),
  );
  const one = Promise.resolve(1);
  return { ...library, wait: library.Effect.promise(() => one) };
}

/** A contender that runs one Effect program for each batch. */
export function withEffect(
  program: (library: EffectLibrary) => WholeEffect.Effect.Effect<unknown, unknown>,
): Contender {
  return async () => {
    const library = await importEffect();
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

/** What the rows use of @std/async. */
export interface Std {
  Channel: new (options: { capacity: number }) => {
    send(item: number): Promise<void>;
    receive(): Promise<number>;
  };
  MuxAsyncIterator: new () => AsyncIterable<number> & { add(items: AsyncIterable<number>): void };
  Semaphore: new (permits: number) => { acquire(): Promise<unknown>; release(): void };
  deadline<T>(promise: Promise<T>, ms: number): Promise<T>;
  delay(ms: number, options: { signal: AbortSignal }): Promise<void>;
  pooledMap<T, R>(limit: number, items: T[], map: (item: T) => Promise<R>): AsyncIterable<R>;
}

/** The contender @std/async, to be spread among a row's. There is none without `--std`. */
export function withStd(prepare: (std: Std) => Batch | Promise<Batch>): Record<string, Contender> {
  const url = process.env.PENDANT_BENCH_STD;
  return url === undefined ? {} : { "@std/async": async () => prepare(await import(url)) };
}
