/// <reference lib="esnext.disposable" preserve="true" />
/**
 * A pool of threads that runs the functions and tasks that a module exports.
 * @module
 */
// A bundled job module has no files to load the serving side from, so it brings it along.
import "./inside/serve.ts";

export { WorkerError } from "./errors.ts";
export { jobSignal, throwIfCancelled } from "./inside/current-job.ts";
export type { WorkerJob } from "./job.ts";
export { WorkerPool } from "./pool.ts";
export type { WorkerPoolOptions } from "./settings.ts";
export type { ArgumentsOf, JobName, ResultOf } from "./signatures.ts";
export { transfer } from "./transfer.ts";
