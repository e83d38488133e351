import { UsageError } from "@pendant/futures";
import { PROBE } from "@pendant/futures/driver";
import type { Steps } from "../task.ts";

// `return()` on an outer generator is not enough to cancel it: when an inner one waits in its
// `finally`, each caller then carries on as if the call had returned. Each generator must be
// returned by itself, and the only way to reach the inner ones is to watch `throw` pass down.

/** One of a task's nested generators, or the future or scope that the innermost waits on. */
export interface Frame {
  readonly steps: Steps;
  readonly caller: Frame | undefined;
}

const generatorPrototype: Generator = Object.getPrototypeOf(function* () {}).prototype;

function revealReceiver(this: Steps): IteratorYieldResult<Steps> {
  return { value: this, done: false };
}

/**
 * Gives the innermost frame of a suspended task: what it waits on. No user code runs meanwhile.
 * @throws {UsageError} if the generator prototype is frozen.
 */
export function findWait(root: Steps): Frame {
  const realThrow = generatorPrototype.throw;
  try {
    generatorPrototype.throw = revealReceiver;
  } catch (cause) {
    throw new UsageError(
      "A cancelled task was stopped without running its cleanup, because the generator prototype " +
        "is frozen. Run without --frozen-intrinsics or lockdown().",
      { cause },
    );
  }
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

/** Drops what a suspended task waits on, and leaves its generators as they are. */
export function dropWait(root: Steps): void {
  (root.throw!(PROBE).value as Steps).return!();
}
