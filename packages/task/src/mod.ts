/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Structured tasks: async functions and generators that can be cancelled at any wait, and scopes that never let one
 * outlive them.
 * @module
 */
export { never, sleep, TimeoutError } from "@pendant/futures";
export { acquireRelease, type Lease } from "./acquire-release.ts";
export { blockingRun } from "./blocking-run.ts";
export { all, allSettled } from "./combinators/all.ts";
export { attempt } from "./combinators/attempt.ts";
export { call, named, withExecutor } from "./combinators/wrappers.ts";
export { mapConcurrent } from "./combinators/map-concurrent.ts";
export { any, race } from "./combinators/race.ts";
export { retry, type RetryOptions } from "./combinators/retry.ts";
export { shield } from "./combinators/shield.ts";
export { withTimeout } from "./combinators/with-timeout.ts";
export { currentSignal } from "./current-signal.ts";
export { detach } from "./detach.ts";
export { dump, type TaskDump, type TaskInfo } from "./dump.ts";
export { CancelledError, DeadlockError, GraceError } from "./errors.ts";
export { currentExecutor } from "./executors/current-executor.ts";
export { defaultExecutor, type Executor, type Job } from "./runtime/executor.ts";
export {
  ManualExecutor,
  type ManualExecutorOptions,
  type StallStatus,
} from "./executors/manual-executor.ts";
export { PriorityExecutor } from "./executors/priority-executor.ts";
export { fromPromise } from "./runtime/promise-future.ts";
export type { TaskHandle } from "./handle.ts";
export { Lazy } from "./lazy.ts";
export { main } from "./main.ts";
export { run, type RunPromise } from "./run.ts";
export type { TaskSettings } from "./runtime/environment.ts";
export type { RunOptions } from "./runtime/root.ts";
export type { FailedTask, ScopeOptions } from "./scopes/scope-supervisor.ts";
export { Scope, scope, type SpawnOptions } from "./scope.ts";
export * from "./sequences/mod.ts";
export type { AwaitableTask, OutputOf, Task, TaskOrPromise, Work } from "./task.ts";
export { TaskLocal } from "./task-local.ts";
export { taskStack } from "./task-stack.ts";
export { timeLeft } from "./time-left.ts";
export { yieldNow } from "./yield-now.ts";
