// The other end of the socket rows, on plain node:net. For each order on its standard input it
// loads the server, checks the answers, and prints what it measured.
import { equal, ok } from "node:assert/strict";
import { Buffer } from "node:buffer";
import { once } from "node:events";
import net from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";

const port = Number(process.argv[2]);

async function open(): Promise<net.Socket> {
  const socket = net.connect({ port, host: "127.0.0.1", noDelay: true });
  await once(socket, "connect");
  return socket;
}

/** Gives the median round trip, in microseconds. */
async function trips(count: number): Promise<number> {
  const socket = await open();
  const request = Buffer.from("0123456789abcdef");
  const times = new Float64Array(count);
  let [done, last] = [0, performance.now()];
  socket.on("data", (reply: Buffer) => {
    ok(request.equals(reply));
    const now = performance.now();
    times[done++] = (now - last) * 1000;
    last = now;
    if (done < count) socket.write(request);
    else socket.end();
  }).write(request);
  await once(socket, "close");
  return times.sort()[count >> 1];
}

/** Sends `block` `count` times, expects `answer` for each, and gives the seconds that took. */
async function stream(block: Buffer, answer: Buffer, count: number): Promise<number> {
  const socket = await open();
  const expected = Buffer.concat(Array(2 + Math.ceil(65_536 / answer.length)).fill(answer));
  let received = 0;
  socket.on("data", (chunk: Buffer) => {
    const offset = received % answer.length;
    equal(expected.compare(chunk, 0, chunk.length, offset, offset + chunk.length), 0);
    received += chunk.length;
  });
  const start = performance.now();
  for (let i = 0; i < count; i++) if (!socket.write(block)) await once(socket, "drain");
  await once(socket.end(), "close");
  equal(received, count * answer.length);
  return (performance.now() - start) / 1000;
}

const BLOCK = Buffer.from(Array.from({ length: 65_536 }, (_, index) => index % 251));
const KEYS = Array.from({ length: 1000 }, (_, index) => `sensor/${index}/temperature`);
const held: net.Socket[] = [];

const orders: Record<string, (count: number) => Promise<number>> = {
  trips,
  blocks: (count) => stream(BLOCK, BLOCK, count),
  lines(count) {
    const lines = (verb: string): Buffer => Buffer.from(KEYS.map((k) => `${verb} ${k}\n`).join(""));
    return stream(lines("GET"), lines("OK"), count / KEYS.length);
  },
  async idle(count) {
    for (let i = 0; i < count; i++) {
      const socket = await open();
      socket.write("?");
      await once(socket, "data");
      // The server may drop it.
      held.push(socket.on("error", () => {}));
    }
    return held.length;
  },
};

for await (const line of createInterface(process.stdin)) {
  const [order, count] = line.split(" ");
  console.log(String(await orders[order](Number(count))));
}
process.exit();
