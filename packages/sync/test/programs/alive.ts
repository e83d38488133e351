import { Worker } from "node:worker_threads";
import { timeout } from "@pendant/futures";
import { ThreadChannel, ThreadNotification } from "@pendant/sync/thread";

// Nothing but the wait itself keeps this process alive.
const interrupt = new ThreadNotification();
const workerData = { role: "interrupt", buffer: interrupt.buffer, delay: 100 };
new Worker(new URL("./peer.ts", import.meta.url), { workerData }).unref();

interrupt.wait(0).then(async () => {
  console.log("woken");
  await timeout(new ThreadChannel(8).receive(), 1);
  console.log("gave up");
});
