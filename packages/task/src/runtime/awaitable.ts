import { UsageError } from "@pendant/futures";
import type { AwaitableTask } from "../task.ts";
import { currentAsyncTask } from "./async-context.ts";
import { Nested } from "./nested.ts";
import { startTree } from "./root.ts";

type Handler = ((value: never) => unknown) | null | undefined;

/** Marks a generator, which once it has finished would give `undefined` to a second `await`. */
const AWAITED = Symbol("AWAITED");

const methods = {
  /** Runs it as a child of the async task that awaits it, or else as a tree of its own. */
  then(this: AwaitableTask<never>, onValue: Handler, onError: Handler): Promise<unknown> {
    const steps = this as { next?: unknown; [AWAITED]?: true };
    if (steps.next !== undefined) {
      if (steps[AWAITED]) return Promise.reject(alreadyRun()).then(onValue, onError as never);
      steps[AWAITED] = true;
    }
    const owner = currentAsyncTask();
    if (owner !== undefined) return owner.awaitAsChild(this, onValue as never, onError as never);
    return startTree(this, undefined).then(onValue as never, onError as never);
  },
  catch(this: AwaitableTask<never>, onError: Handler): Promise<unknown> {
    return this.then(undefined, onError as never);
  },
  finally(
    this: AwaitableTask<never>,
    onSettled: (() => void) | null | undefined,
  ): Promise<unknown> {
    return this.then().finally(onSettled);
  },
};

function alreadyRun(): UsageError {
  return new UsageError("This task has already run. Call the function that made it again.");
}

/** Gives `then`, `catch` and `finally` to the tasks that a class or a generator function makes. */
export function makeAwaitable({ prototype }: { prototype: object }): void {
  void Object.assign(prototype, methods);
}

/** A task that is a group of its own, and that users may await. */
export abstract class Combinator<T> extends Nested<T> implements AwaitableTask<T> {
  declare then: Promise<T>["then"];
  declare catch: Promise<T>["catch"];
  declare finally: Promise<T>["finally"];
}

makeAwaitable(Combinator);
