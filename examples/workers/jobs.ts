import { sleep, type Task } from "@pendant/task";
import { throwIfCancelled } from "@pendant/task/worker";

/** Counts the primes below `limit` by trial division, which is slow enough to need a thread. */
export function countPrimes(limit: number): number {
  let count = 0;
  for (let n = 2; n < limit; n++) {
    throwIfCancelled();
    let divisor = 2;
    while (divisor * divisor <= n && n % divisor !== 0) divisor++;
    if (divisor * divisor > n) count++;
  }
  return count;
}

/** A task: it can wait, and a cancel unwinds it as it would on the main thread. */
export function* square(n: number): Task<number> {
  yield* sleep(1);
  return n * n;
}
