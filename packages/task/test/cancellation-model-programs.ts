// Random nests of everything that takes part in cancellation, as data that fast-check can shrink.
import fc from "fast-check";

export interface Child {
  role: "spawn" | "background" | "drain";
  /** Whether the scope's body cancels it by its handle before returning. */
  isCancelled: boolean;
  body: Step;
}

export type Cleanup = { kind: "defer"; body: Step } | { kind: "use"; throws: boolean };

/** Where a step is the whole of a task, this says what kind of function runs it, and what it gives. */
export type Step = Action & { isAsync: boolean; givesBorrowed: boolean };

type Action =
  /** Takes an item that comes after `ms`. With 0 it is ready at once. */
  | { kind: "take"; ms: number }
  | { kind: "yield" }
  | { kind: "throw" }
  /** Waits for a promise from elsewhere, which may heed the signal, or fail. */
  | { kind: "promise"; ms: number; hasSignal: boolean; fails: boolean }
  /** Starts a wait that nobody awaits. */
  | { kind: "stray"; ms: number; hasHandler: boolean }
  | { kind: "sequence"; steps: Step[] }
  | { kind: "catch" | "finally"; body: Step; handler: Step }
  /** One function whose cleanup throws into its own `catch`. */
  | { kind: "swallow"; body: Step; handler: Step }
  | { kind: "using"; body: Step; throws: boolean }
  | { kind: "shield" | "call" | "retry" | "attempt"; body: Step }
  | { kind: "withTimeout"; body: Step; ms: number }
  | { kind: "all" | "allSettled" | "race" | "any"; inputs: Step[]; takesItem: boolean }
  | { kind: "mapConcurrent"; inputs: Step[]; limit: number }
  | { kind: "scope"; children: Child[]; cleanups: Cleanup[]; body: Step; hasOnError: boolean };

const kind = <const K extends string>(...kinds: K[]) => fc.constantFrom(...kinds);
const seldom = fc.constantFrom(false, false, false, true);

// Few distinct times, so that deadlines often tie.
const ms = fc.constantFrom(0, 1, 1, 2, 5);

function leaves(hasAsync: boolean): fc.Arbitrary<Action> {
  const promise = fc.record({ kind: kind("promise"), ms, hasSignal: fc.boolean(), fails: seldom });
  const stray = fc.record({ kind: kind("stray"), ms, hasHandler: fc.boolean() });
  return fc.oneof(
    { weight: 6, arbitrary: fc.record({ kind: kind("take"), ms }) },
    { weight: 1, arbitrary: fc.record({ kind: kind("yield") }) },
    { weight: 2, arbitrary: fc.record({ kind: kind("throw") }) },
    { weight: hasAsync ? 4 : 0, arbitrary: promise },
    { weight: hasAsync ? 1 : 0, arbitrary: stray },
  );
}

/** Programs that nest up to `depth` deep, of generators alone or mostly of async functions. */
export function programs(depth: number, hasAsync: boolean): fc.Arbitrary<Step> {
  const isAsync = hasAsync ? seldom.map((isRare) => !isRare) : fc.constant(false);
  return fc.tuple(actions(depth, hasAsync), isAsync, seldom)
    .map(([action, isAsync, givesBorrowed]) => ({ ...action, isAsync, givesBorrowed }));
}

function actions(depth: number, hasAsync: boolean): fc.Arbitrary<Action> {
  const leaf = leaves(hasAsync);
  if (depth === 0) return leaf;
  const deeper = programs(depth - 1, hasAsync);
  const body = fc.oneof({ withCrossShrink: true }, programs(0, hasAsync), deeper, deeper, deeper);
  const inputs = fc.array(body, { minLength: 1, maxLength: 3 });
  const child = fc.record({
    role: kind("spawn", "background", "drain"),
    isCancelled: seldom,
    body,
  });
  const cleanup = fc.oneof(
    fc.record({ kind: kind("defer"), body }),
    fc.record({ kind: kind("use"), throws: seldom }),
  );
  const scope = fc.record({
    kind: kind("scope"),
    children: fc.array(child, { maxLength: 3 }),
    cleanups: fc.array(cleanup, { maxLength: 2 }),
    body,
    hasOnError: seldom,
  });
  return fc.oneof(
    { withCrossShrink: true },
    leaf,
    fc.record({ kind: kind("sequence"), steps: inputs }),
    fc.record({ kind: kind("finally"), body, handler: body }),
    fc.record({ kind: kind("catch", "finally", "swallow"), body, handler: body }),
    fc.record({ kind: kind("using"), body, throws: seldom }),
    fc.record({ kind: kind("shield"), body }),
    fc.record({ kind: kind("call", "retry", "attempt"), body }),
    fc.record({ kind: kind("withTimeout"), body, ms }),
    {
      weight: 2,
      arbitrary: fc.record({
        kind: kind("all", "allSettled", "race", "any"),
        inputs,
        takesItem: seldom,
      }),
    },
    fc.record({ kind: kind("mapConcurrent"), inputs, limit: fc.constantFrom(1, 2) }),
    { weight: 2, arbitrary: scope },
  );
}
