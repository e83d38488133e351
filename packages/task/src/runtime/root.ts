import { capture, outsideAsyncTask } from "./async-context.ts";
import { DEFAULT_ENVIRONMENT, TASK_SETTINGS, withSettings } from "./environment.ts";
import type { TaskSettings } from "./environment.ts";
import { type Supervisor, TaskNode } from "./node.ts";
import { Role } from "./tree.ts";

/** Settings of a new task tree. */
export interface RunOptions extends TaskSettings {
  /** The task's name in dumps and errors. By default, that of its function. */
  readonly name?: string;
  /** Cancels the task when it aborts. */
  readonly signal?: AbortSignal;
}

/** The keys of `RunOptions`. */
export const RUN_OPTIONS = ["name", "signal", ...TASK_SETTINGS] as const;

/** The trees under each signal. Hosts search their listeners at each addition, so these share one. */
const trees = new WeakMap<AbortSignal, Set<TaskNode>>();

function onAbort(this: AbortSignal): void {
  for (const root of trees.get(this)!) root.cancel(this.reason);
}

/** Starts a tree in its executor's next step, and in the caller's async context. */
export function startTree<T>(work: unknown, options?: RunOptions, base?: Supervisor): TaskNode<T> {
  const signal = options?.signal;
  const closed = (root: TaskNode): void => {
    const others = trees.get(signal!);
    if (others?.delete(root) && others.size === 0) signal!.removeEventListener("abort", onAbort);
    base?.closed?.(root);
  };
  const root = new TaskNode<T>(work, signal === undefined ? base : { ...base, closed });
  void root.attach(undefined, Role.Root, withSettings(DEFAULT_ENVIRONMENT, options));
  root.label = options?.name ?? root.label;
  root.snapshot = outsideAsyncTask(capture);
  if (signal?.aborted) root.cancel(signal.reason);
  else if (signal !== undefined) {
    trees.set(signal, (trees.get(signal) ?? new Set()).add(root));
    signal.addEventListener("abort", onAbort);
  }
  root.wake();
  return root;
}
