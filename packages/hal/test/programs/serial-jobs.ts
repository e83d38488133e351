// Opens devices in a worker, and leaves them open.
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { openPty, openSerial } from "@pendant/hal";
import { LOCK_UN } from "../../src/sys/constants.ts";
import { OPEN_FLAGS } from "../../src/sys/device-file.ts";
import { loadSys } from "../../src/sys/sys.ts";

/** Sends a line once it has the port, and meets its end when it is answered. */
export async function hold(path: string, end: string) {
  const port = await openSerial(path, { baudRate: 9600 });
  void (await openPty()).read().then();
  await port.writeLine("open");
  await port.readLine();
  if (end === "exit") process.exit(1);
  if (end === "throw") {
    setTimeout(() => {
      throw new Error("crash");
    });
  }
  await port.readLine();
}

export async function openAndClose(path: string) {
  const ports = [await openSerial(path, { baudRate: 9600 }), await openPty(), await openPty()];
  for (const port of ports) await port.close();
}

/** Gives two descriptors to the thread for a driver's calls, and takes only one back. */
export async function lendOneOfTwo(path: string) {
  const sys = loadSys(path);
  const lend = () =>
    sys.background().call(sys.open(path, OPEN_FLAGS), [{ name: "flock", operation: LOCK_UN }]);
  for (const job = lend(); !job.finish();) await delay(1);
  lend();
}

/** Sets `state` to 1 once it has the port, and spins until that changes. */
export async function spin(path: string, memory: SharedArrayBuffer) {
  await openSerial(path, { baudRate: 9600 });
  const state = new Int32Array(memory);
  for (Atomics.store(state, 0, 1); Atomics.load(state, 0) === 1;);
}

/** Leaves a port open with output that its device does not take. */
export async function stall(path: string) {
  const port = await openSerial(path, { baudRate: 115_200, closeTimeout: Infinity });
  await port.writeLine("stalled");
  await port.flushToDriver();
}
