import { FutureCore, type Result } from "@pendant/futures";
import { CancelledError } from "../errors.ts";
import type { Call, Work } from "../task.ts";
import { ignoreAbort, stopOnAbort } from "./abort-listeners.ts";
import { newTree, TASK_SETTINGS, type TaskSettings, withSettings } from "./environment.ts";
import { combine } from "./failures.ts";
import type { Fiber } from "./fiber.ts";
import { Group } from "./group.ts";
import { liveRoots } from "./inspect.ts";
import { rejectedWithCallers } from "./stack.ts";
import { Supervisor } from "./supervisor.ts";

/** Settings of a new task tree. */
export interface RunOptions extends TaskSettings {
  /** The task's name in dumps and errors. By default, that of its function. */
  readonly name?: string;
  /** Cancels the task when it aborts. */
  readonly signal?: AbortSignal;
}

/** The keys of `RunOptions`. */
export const RUN_OPTIONS = ["name", "signal", ...TASK_SETTINGS] as const;

class RootSupervisor extends Supervisor {
  override closed(root: Group): void {
    (root as Root<unknown>).report();
  }
}

const supervisor = new RootSupervisor();

/** The top of a task tree. */
export class Root<T> extends Group {
  readonly fiber: Fiber;
  /** Its place in `liveRoots`. */
  readonly entry: FutureCore<Group> = new FutureCore<Group>(this);
  private readonly signal: AbortSignal | undefined;
  private readonly settle: (outcome: Result<T>, wasCancelled: boolean) => void;

  constructor(
    work: Work<T> | Call,
    options: RunOptions | undefined,
    settle: (outcome: Result<T>, wasCancelled: boolean) => void,
  ) {
    super(supervisor, withSettings(newTree(), options));
    this.signal = options?.signal;
    this.settle = settle;
    this.fiber = this.makeBody(work, options?.name);
    this.fiber.wake();
    liveRoots.push(this.entry);
    if (this.signal !== undefined) stopOnAbort(this.signal, this);
  }

  /** Gives the outcome of the closed tree to whoever started it. */
  report(): void {
    this.entry.unlist();
    if (this.signal !== undefined) ignoreAbort(this.signal, this);
    if (this.hasValue) return this.settle({ ok: true, value: this.value as T }, false);
    if (this.errors) return this.settle({ ok: false, error: combine(this.errors) }, false);
    const cause = this.signal?.aborted ? { cause: this.signal.reason } : undefined;
    this.settle({ ok: false, error: new CancelledError(this.fiber.name, cause) }, true);
  }
}

/** A real promise for a running task tree. */
export interface RunPromise<T> extends Promise<T> {
  /** Asks the tree to stop. The promise settles once its cleanup has run. */
  cancel(): void;
}

/** Starts a tree, and gives its promise. */
export function startTree<T>(
  work: Work<T>,
  options: RunOptions | undefined,
  onValue?: (value: T) => void,
): RunPromise<T> {
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const root = new Root(work, options, (outcome, wasCancelled) => {
    if (outcome.ok) onValue?.(outcome.value);
    if (outcome.ok) return resolve(outcome.value);
    if (!wasCancelled) return resolve(rejectedWithCallers(outcome.error));
    promise.catch(() => {});
    reject(outcome.error);
  });
  const running = promise as RunPromise<T>;
  running.cancel = () => root.requestStop();
  return running;
}
