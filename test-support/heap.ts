import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";

declare function gc(): void;

/** The bytes of live JavaScript objects. Needs `gc()`, so use it in a program of `runProgram`. */
export async function liveHeap(): Promise<number> {
  for (let round = 0; round < 3; round++) {
    await delay(1);
    gc();
  }
  // Bun's `heapUsed` lags behind a collection.
  const jsc = process.getBuiltinModule("bun:jsc") as { heapSize(): number } | undefined;
  return jsc?.heapSize() ?? process.memoryUsage().heapUsed;
}

/** How many more bytes are live after `work(count)` than after a short warm-up of it. */
export async function heapGrowth(work: (count: number) => unknown, count: number): Promise<number> {
  await work(Math.ceil(count / 10));
  const before = await liveHeap();
  await work(count);
  return await liveHeap() - before;
}
