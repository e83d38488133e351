import { WorkerPool } from "@pendant/task/worker";

const pool = new WorkerPool(new URL("./compiled-jobs.ts", import.meta.url));
console.log(String(await pool.run("add", 1, 2)));
