// Random nests of everything that takes part in cancellation, as data that fast-check can shrink.
import fc from "fast-check";

export interface Child {
  role: "spawn" | "background" | "drain";
  /** Whether the scope's body cancels it by its handle before returning. */
  isCancelled: boolean;
  body: Step;
}

export type Cleanup = { kind: "defer"; body: Step } | { kind: "use"; throws: boolean };

export type Step =
  /** Takes an item that comes after `ms`. With 0 it is ready at once. */
  | { kind: "take"; ms: number }
  | { kind: "yield" }
  | { kind: "throw" }
  | { kind: "sequence"; steps: Step[] }
  | { kind: "catch" | "finally"; body: Step; handler: Step }
  /** One generator whose `finally` throws into its own `catch`. */
  | { kind: "swallow"; body: Step; handler: Step }
  | { kind: "using"; body: Step; throws: boolean }
  | { kind: "shield" | "call" | "retry"; body: Step }
  | { kind: "withTimeout"; body: Step; ms: number }
  | { kind: "all" | "allSettled" | "race" | "any"; inputs: Step[] }
  | { kind: "mapConcurrent"; inputs: Step[]; limit: number }
  | { kind: "scope"; children: Child[]; cleanups: Cleanup[]; body: Step; hasOnError: boolean };

const kind = <const K extends string>(...kinds: K[]) => fc.constantFrom(...kinds);
const seldom = fc.constantFrom(false, false, false, true);

// Few distinct times, so that deadlines often tie.
const leaf: fc.Arbitrary<Step> = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: kind("take"), ms: fc.constantFrom(0, 1, 1, 2, 5) }) },
  { weight: 1, arbitrary: fc.record({ kind: kind("yield") }) },
  { weight: 2, arbitrary: fc.record({ kind: kind("throw") }) },
);

/** Programs that nest up to `depth` deep. */
export function programs(depth: number): fc.Arbitrary<Step> {
  if (depth === 0) return leaf;
  const deeper = programs(depth - 1);
  const body = fc.oneof({ withCrossShrink: true }, leaf, deeper, deeper, deeper);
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
    fc.record({ kind: kind("call", "retry"), body }),
    fc.record({ kind: kind("withTimeout"), body, ms: fc.constantFrom(0, 1, 1, 2, 5) }),
    { weight: 2, arbitrary: fc.record({ kind: kind("all", "allSettled", "race", "any"), inputs }) },
    fc.record({ kind: kind("mapConcurrent"), inputs, limit: fc.constantFrom(1, 2) }),
    { weight: 2, arbitrary: scope },
  );
}
