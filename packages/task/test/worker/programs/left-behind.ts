// A process of its own, since `bun test` ends a worker at any unhandled rejection.
import { run } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import { Flags } from "../flags.ts";

const pool = new WorkerPool(new URL("../async-jobs.ts", import.meta.url), { size: 1 });
await pool.run("startBare");
await pool.run("put", 7);
console.log(await pool.run("totalOnceAdded"));

const flags = new Flags();
const job = run(pool.run("startBare", flags.memory));
await flags.until("started");
job.cancel();
console.log(await pool.run("firstWarning"));
