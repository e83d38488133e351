// Prints the process's CPU time for each frame on vcan0, in nanoseconds: see kernel/can-cost.ts.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import process from "node:process";

/** It fits the receive buffer that socketcan leaves as it is. */
const BURST = 200;
const [WARM_UP, ROUNDS] = [150, 51];
const data = Buffer.alloc(8, 1);

/** Each end has a socket of its own. A receive takes time stamps, and gives the bytes that it saw. */
interface Contender {
  send(count: number): unknown;
  receive(count: number): Promise<number>;
  /** Call it after the sends have been timed, so that those have no listener to pay for. */
  listen(): unknown;
}

function socketcan(folder: string): Contender {
  const { createRawChannel } = createRequire(folder)("socketcan");
  const sender = createRawChannel("vcan0");
  sender.setRxFilters([{ id: 0x7ff, mask: 0x7ff }]);
  let [left, bytes, done] = [0, 0, (_: number) => {}];
  return {
    send(count) {
      for (let id = 0; id < count; id++) sender.send({ id, data });
    },
    listen() {
      const receiver = createRawChannel("vcan0", true);
      receiver.addListener("onMessage", (frame: { data: Buffer }) => {
        bytes += frame.data.length;
        if (--left === 0) done(bytes);
      });
      receiver.start();
    },
    receive: (count) => new Promise((resolve) => [left, bytes, done] = [count, 0, resolve]),
  };
}

async function pendant(): Promise<Contender> {
  const [{ openCan }, { run }] = [await import("@pendant/hal"), await import("@pendant/task")];
  const sender = await openCan("vcan0", { filters: [{ id: 0x7ff }] });
  let receiver = sender;
  return {
    send: (count) =>
      run(async () => {
        for (let id = 0; id < count; id++) await sender.send({ id, data });
      }),
    listen: async () => receiver = await openCan("vcan0"),
    receive: (count) =>
      run(async () => {
        let bytes = 0;
        for await (const frame of receiver) {
          bytes += frame.data.length;
          if (--count === 0) break;
        }
        return bytes;
      }),
  };
}

async function costOf(count: number, work: () => unknown): Promise<number> {
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return Math.round((user + system) * 1000 / count);
}

async function median(warmUp: number, rounds: number, round: () => Promise<number>) {
  const costs = [];
  for (let at = 0; at < warmUp + rounds; at++) costs.push(await round());
  return costs.slice(warmUp).sort((a, b) => a - b)[rounds >> 1];
}

const [name, folder] = process.argv.slice(2);
const contender = name === "socketcan" ? socketcan(folder) : await pendant();
const receive = (count: number) =>
  costOf(count, async () => assert.equal(await contender.receive(count), count * data.length));

const send = await median(WARM_UP, ROUNDS, () => costOf(BURST, () => contender.send(BURST)));
await contender.listen();
// socketcan's listener runs only on a later turn of the event loop, so it misses none of these.
const burst = await median(WARM_UP, ROUNDS, async () => {
  await contender.send(BURST);
  return await receive(BURST);
});
const paced = spawn("cangen", ["vcan0", "-g", "0.25", "-I", "1", "-L", "8"]);
const single = await median(60, 11, () => receive(BURST));
paced.kill();

console.log(`${name}: send ${send}, receive in a burst ${burst}, receive one at a time ${single}`);
process.exit(0);
