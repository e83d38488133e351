import process from "node:process";
import type { Worker } from "node:worker_threads";

/** Starts a worker from text, which survives bundling and needs no permission to read a file. */
export function startTextWorker(source: string, workerData?: object): Worker {
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  // Copying the environment would need a permission on Deno, and Node's flags may name preloads.
  return new Worker(source, { eval: true, workerData, env: {}, execArgv: [] });
}
