import { UsageError } from "@pendant/futures";
import { ambient, PROBE } from "@pendant/futures/driver";
import type { Steps } from "../task.ts";
import { callSite } from "./stack.ts";

// `return()` on an outer generator is not enough to cancel it: when an inner one waits in its
// `finally`, each caller then carries on as if the call had returned. Each generator must be
// returned by itself, and the only way to reach the inner ones is to watch `throw` pass down.

/** One of a task's nested generators, or the future or scope that the innermost waits on. */
export interface Frame {
  readonly steps: Steps;
  readonly caller: Frame | undefined;
}

const generatorPrototype: Generator = Object.getPrototypeOf(function* () {}).prototype;

/** The `next` of every native generator of this realm. */
export const generatorNext: Generator["next"] = generatorPrototype.next;

/** Whether `value` is a native generator of this realm. */
export function isGenerator(value: unknown): value is Generator {
  return (value as Generator | undefined)?.next === generatorNext;
}

function revealReceiver(this: Steps): IteratorYieldResult<Steps> {
  ambient.onProbe?.();
  return { value: this, done: false };
}

/** @throws {UsageError} if the generator prototype is frozen, so that no task could be cancelled. */
export function checkGeneratorPrototype(): void {
  if (Object.getOwnPropertyDescriptor(generatorPrototype, "throw")!.writable) return;
  throw new UsageError(
    "Tasks cannot be cancelled while the generator prototype is frozen, so none may start. Run " +
      "without --frozen-intrinsics or lockdown().",
  );
}

/**
 * Gives `steps` back if `findWait` can see into them.
 * @throws {UsageError} for a generator that is transpiled, or of another realm.
 */
export function checkCancellable<S extends Steps>(steps: S): S {
  // The library's own waits have one of these, and other iterators have neither.
  if ("giveBack" in steps || "then" in steps || isGenerator(steps)) return steps;
  throw new UsageError(
    "This task is not a native generator of Pendant's realm, so a cancel could not stop it. " +
      "Compile for ES2022 or later, and load Pendant in the same vm context as the task.",
  );
}

/** Gives the innermost frame of a suspended task: what it waits on. No user code runs meanwhile. */
export function findWait(root: Steps): Frame {
  const realThrow = generatorPrototype.throw;
  generatorPrototype.throw = revealReceiver;
  try {
    for (let frame: Frame = { steps: root, caller: undefined };;) {
      const { steps } = frame;
      const raise = steps.throw!;
      // A generator passes the probe to its callee, which answers with itself, as a wait does.
      const callee =
        (raise === generatorPrototype.throw ? realThrow : raise).call(steps, PROBE).value;
      if (callee === steps) return frame;
      frame = { steps: callee as Steps, caller: frame };
    }
  } finally {
    generatorPrototype.throw = realThrow;
  }
}

/** The stack frame of a suspended task's outermost generator that is the user's. */
export function findCallSite(root: Generator): string | undefined {
  let site: string | undefined;
  const outside = callSite(new Error());
  ambient.onProbe = () => site ??= callSite(new Error());
  try {
    findWait(root as Steps);
  } finally {
    ambient.onProbe = undefined;
  }
  return site === outside ? undefined : site;
}
