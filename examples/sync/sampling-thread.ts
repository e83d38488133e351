// A worker samples in a plain blocking loop, and the main thread receives without ever blocking.
import { isMainThread, Worker, workerData } from "node:worker_threads";
import { ThreadChannel } from "@pendant/sync/thread";

if (isMainThread) {
  const samples = new ThreadChannel(64);
  const worker = new Worker(new URL(import.meta.url), { workerData: samples.buffer });
  worker.on("exit", () => samples.close());
  let [count, total] = [0, 0];
  for await (const [level] of samples) {
    count++;
    total += level;
  }
  console.log(`${count} samples, mean ${total / count}`);
} else {
  using samples = new ThreadChannel(workerData);
  for (let level = 1; level <= 99; level++) samples.blockingSend(Uint8Array.of(level));
}
