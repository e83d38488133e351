// Spreads work over the cores, and gives up on a job that takes too long.
import { all, main, scope, TimeoutError, withTimeout } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import type * as Jobs from "./jobs.ts";

await main(scope(function* (s) {
  const pool = s.use(new WorkerPool<typeof Jobs>(new URL("./jobs.ts", import.meta.url)));

  const counts = yield* all([1e3, 1e4, 1e5].map((limit) => pool.run("countPrimes", limit)));
  console.log(`primes: ${counts.join(", ")}`);

  try {
    yield* withTimeout(pool.run("countPrimes", 1e12), 50);
  } catch (error) {
    if (!(error instanceof TimeoutError)) throw error;
    console.log("gave up, and the worker is free again");
  }

  console.log(`12 squared: ${yield* pool.run("square", 12)}`);
}));
