import { checkDelay, type Clock, systemClock } from "@pendant/futures";
import { defaultExecutor, type Executor } from "./executor.ts";

/** Settings that a task hands down to its children. */
export interface TaskSettings {
  /** Where the tasks run. */
  readonly executor?: Executor;
  /** The clock of their timers. */
  readonly clock?: Clock;
  /**
   * How long cleanup may take after a cancel or a failure, in milliseconds. 30,000 by default.
   * Cleanup after a normal return has no limit until a cancel comes.
   */
  readonly grace?: number;
  /**
   * For how many milliseconds an async function's waits still run after it has been told of its
   * cancel. 1,000 by default. After that they throw, pending or new, and the remedy is printed
   * once. With 0, no wait runs after a cancel.
   */
  readonly cleanupWindow?: number;
}

/** The keys of `TaskSettings`. */
export const TASK_SETTINGS = ["executor", "clock", "grace", "cleanupWindow"] as const;

/** The values of task-locals, innermost first. */
export interface Binding {
  readonly key: object;
  readonly value: unknown;
  readonly outer: Binding | undefined;
}

/** What a task inherits. It never changes, so that any number of tasks can share one. */
export interface Environment extends Required<TaskSettings> {
  readonly locals: Binding | undefined;
  /** Tells the test kit which simulation the task is part of. */
  readonly simulation: object | undefined;
}

/** That of a new tree. */
export const DEFAULT_ENVIRONMENT: Environment = {
  executor: defaultExecutor,
  clock: systemClock,
  grace: 30_000,
  cleanupWindow: 1000,
  locals: undefined,
  simulation: undefined,
};

/** Gives `outer` with `settings` applied. */
export function withSettings(outer: Environment, settings: TaskSettings | undefined): Environment {
  if (settings === undefined) return outer;
  return {
    ...outer,
    executor: settings.executor ?? outer.executor,
    clock: settings.clock ?? outer.clock,
    grace: checkDelay(settings.grace ?? outer.grace, "The grace period", 0),
    cleanupWindow: checkDelay(settings.cleanupWindow ?? outer.cleanupWindow, "cleanupWindow", 0),
  };
}

/** What the test kit listens for, while a simulation runs. Each is given a task. */
export const observers: {
  /** Told of each `new Scope()`, so that it can find those never joined. */
  onOwnedScope?(task: object): void;
  /** Told when an async function is about to go on, perhaps to a promise that takes real time. */
  onAsyncResume?(task: object): void;
  /** Told of a wait for a worker, during which simulated time stands still. */
  onRealWait?(task: object, wait: { readonly isPendable: boolean }): void;
} = {};
