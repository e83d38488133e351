import type { TestContext } from "node:test";
import { WorkerPool, type WorkerPoolOptions } from "@pendant/task/worker";
import { Flags } from "./flags.ts";
import type * as Jobs from "./jobs.ts";

export const JOBS = new URL("./jobs.ts", import.meta.url);

/** A pool, of one worker unless told otherwise, that ends with the test. */
export function poolFor(t: TestContext, options?: WorkerPoolOptions, module = JOBS) {
  const pool = new WorkerPool<typeof Jobs>(module, { size: 1, ...options });
  t.after(async () => await pool.terminate());
  return pool;
}

/** Keeps one worker busy until `release`, which waits for that job's end. */
export async function occupy(pool: WorkerPool<typeof Jobs>) {
  const flags = new Flags();
  const result = pool.run("block", flags.memory).then();
  await flags.until("started");
  return () => {
    flags.set("released");
    return result;
  };
}

/** A module made of `source`. */
export function moduleOf(source: string) {
  return new URL(`data:text/javascript,${encodeURIComponent(source)}`);
}
