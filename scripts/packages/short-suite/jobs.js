import process from "node:process";
import { openPty, openSerial } from "@pendant/hal";
import { scope, sleep } from "@pendant/task";
import { transfer } from "@pendant/task/worker";

export const add = (a, b) => a + b;
export const reverse = (bytes) => transfer(bytes.reverse());
export const exit = () => process.exit(1);

export function fail() {
  throw Object.assign(new RangeError("too far"), { code: "FAR" });
}

export async function hold(state) {
  try {
    Atomics.store(state, 0, 1);
    await sleep(100_000);
  } finally {
    Atomics.store(state, 0, 2);
  }
}

export async function throughAPort(text) {
  return await scope(async (s) => {
    const device = s.use(await openPty());
    const port = s.use(await openSerial(device.path, { baudRate: 9600 }));
    await device.writeLine(text);
    return (await port.readLine()).data;
  });
}

export const sensor = (text) => ({ read: () => new TextEncoder().encode(text) });
