import { UsageError } from "@pendant/futures";
import { PROBE, SUSPENDED } from "@pendant/futures/driver";
import type { Steps } from "../task.ts";

// `return()` on an outer generator is not enough to cancel it: when an inner one waits in its
// `finally`, each caller then carries on as if the call had returned. Each generator must be
// returned by itself, and the only way to reach the inner ones is to watch `throw` pass down.

const generatorPrototype: Generator = Object.getPrototypeOf(function* () {}).prototype;

let chain: Steps[] | undefined;

function record(this: Steps): typeof SUSPENDED {
  chain!.push(this);
  return SUSPENDED;
}

/**
 * Lists the nested generators of a suspended task, outermost first, and last of all the future or
 * scope that they wait on. No user code runs meanwhile.
 * @throws {UsageError} if the generator prototype is frozen.
 */
export function listChain(root: Steps): Steps[] {
  const realThrow = generatorPrototype.throw;
  try {
    generatorPrototype.throw = record;
  } catch (cause) {
    throw new UsageError(
      "A cancelled task was stopped without running its cleanup, because the generator prototype " +
        "is frozen. Run without --frozen-intrinsics or lockdown().",
      { cause },
    );
  }
  const found = chain = [root];
  try {
    let answer: unknown;
    for (let i = 0; i < found.length; i++) {
      const steps = found[i];
      answer = (steps.throw === record ? realThrow : steps.throw!).call(steps, PROBE).value;
    }
    if (answer !== root) found.push(answer as Steps);
    return found;
  } finally {
    generatorPrototype.throw = realThrow;
    chain = undefined;
  }
}

/** Drops what a suspended task waits on, and leaves its generators as they are. */
export function dropWait(root: Steps): void {
  (root.throw!(PROBE).value as Steps).return!();
}
