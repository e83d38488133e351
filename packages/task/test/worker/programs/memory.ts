// Prints the bytes that stay alive for each job, finished or cancelled.
import { race, run } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import { heapGrowth } from "../../../../../test-support/heap.ts";
import { JOBS } from "../pools.ts";

const ROUNDS = 20_000;
const pool = new WorkerPool(JOBS, { size: 1, killAfter: 60_000 });
const growth = await heapGrowth((rounds) =>
  run(function* () {
    for (let i = 0; i < rounds; i++) yield* race([pool.run("add", i, 1), pool.run("echo", { i })]);
  }), ROUNDS);
console.log(String(growth / ROUNDS / 2));
await pool.close();
