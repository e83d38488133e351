// A worker reads three lines. It is then terminated in a read, or closes its port and ends.
import { once } from "node:events";
import process from "node:process";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { sleep } from "@pendant/futures";
import { openPty, openSerial } from "@pendant/hal";

if (isMainThread) {
  await using pty = await openPty();
  const way = process.argv[2];
  const worker = new Worker(new URL(import.meta.url), { workerData: { path: pty.path, way } });
  const exit = once(worker, "exit");
  const lines = once(worker, "message");
  for (let line = 0; line < 3; line++) {
    await pty.readLine();
    await sleep(5);
    await pty.writeLine(`line ${line}`);
  }
  console.log((await lines)[0]);
  if (way === "terminate") await worker.terminate();
  else await exit;
} else {
  await using port = await openSerial(workerData.path, { baudRate: 9600 });
  const lines = [];
  while (lines.length < 3) {
    await port.writeLine("next");
    const line = await port.readLine();
    if (line.status === "data") lines.push(line.data);
  }
  const reading = workerData.way === "terminate" && port.read().then();
  parentPort!.postMessage(lines.join());
  await reading;
}
