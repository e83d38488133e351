import type { Awaiter } from "../awaiter.ts";
import type { Context } from "../context.ts";
import { UsageError } from "../errors.ts";
import { PENDING } from "../poll.ts";

/** An async function that runs as a task, and so owns the futures that it awaits. */
export interface AwaitOwner {
  /** The task, for its name and clock. */
  readonly context: Context | undefined;
  /** Whether an `await` may poll by itself. If not, it is handed to `wait`. */
  readonly pollsDirectly: boolean;
  /** The newest pending `await`, which links to the rest. Only `Awaiter` writes it. */
  newestWait: Awaiter | undefined;
  /** `then` for a future, in the owner's own way. */
  wait(future: never, onValue: never, onError: never): Promise<unknown>;
}

/** What `yield* future` needs to know about the task that is running now. */
export interface Ambient {
  /** The running task. An executor sets it around each step. */
  cx: Context | undefined;
  /** How many more futures this step may poll before it must suspend. */
  fuel: number;
  /** When set, told of each new future, so that a test can find those never polled. */
  onFuture: ((future: object) => void) | undefined;
  /** When set, told that the probe has reached a wait, while its task is on the stack. */
  onProbe: (() => void) | undefined;
  /** Gives the async task that the running code is part of. Unset until there has been one. */
  findAwaitOwner: (() => AwaitOwner | undefined) | undefined;
  /** `Context.call`, as the task package does it. */
  callAsTask: (<A>(fn: (argument: A) => unknown, argument: A) => unknown) | undefined;
}

/** The one ambient record of this thread. */
export const ambient: Ambient = {
  cx: undefined,
  fuel: 0,
  onFuture: undefined,
  onProbe: undefined,
  findAwaitOwner: undefined,
  callAsTask: undefined,
};

/** What an iterator gives to suspend its task. */
export const SUSPENDED: IteratorYieldResult<typeof PENDING> = { value: PENDING, done: false };

/**
 * Thrown into a suspended task to find what it waits on. A future answers with itself as the
 * `value` of an unfinished result, and is otherwise unaffected.
 */
export const PROBE: unique symbol = Symbol("PROBE");

/** The `throw` of whatever a task waits on: it answers the probe, and throws anything else. */
export function answerProbe(wait: object, error: unknown): IteratorYieldResult<never> {
  if (error !== PROBE) throw error;
  ambient.onProbe?.();
  return { value: wait as never, done: false };
}

/**
 * The running task, if there is one.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { runningTask } from "@pendant/futures";
 * import { run } from "@pendant/task";
 *
 * const label = (text: string) => `${runningTask()?.name ?? "no task"}: ${text}`;
 *
 * assert.equal(label("starting"), "no task: starting");
 * assert.equal(await run(async () => label("ready"), { name: "modem" }), "modem: ready");
 * ```
 */
export function runningTask(): Context | undefined {
  return ambient.cx ?? ambient.findAwaitOwner?.()?.context;
}

/**
 * Gives the running task.
 * @throws {UsageError} outside a task.
 */
export function currentContext(): Context {
  if (ambient.cx !== undefined) return ambient.cx;
  throw new UsageError(
    "`yield*` works only inside a generator task. Start the generator with run(), main() or " +
      "`await call(...)`, or use `await` on a future.",
  );
}

/** Sends the running task, whose fuel is spent, to the back of its queue. */
export function preempt(): IteratorYieldResult<typeof PENDING> {
  const ignoredSuspension = ambient.fuel < -1;
  if (ambient.cx === undefined) ambient.fuel = 0;
  const cx = currentContext();
  if (ignoredSuspension) {
    throw new UsageError("A future is not a collection. Wait for it with `yield*`.");
  }
  cx.wake();
  return SUSPENDED;
}
