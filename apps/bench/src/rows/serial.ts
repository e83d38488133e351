// Real pseudo-terminals, with other processes behind them, whose CPU is not counted. A
// pseudo-terminal has no wire, so these rows show the cost of the software alone.
import { equal } from "node:assert/strict";
import { Buffer } from "node:buffer";
import { spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { createInterface } from "node:readline";
import type { Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import type { Contender, MeasuredRow, Row } from "../row.ts";
import { type Client, type Open, withAwait, withSerialport, withTasks } from "./serial/clients.ts";
import { isValid, SENTENCES, SPOILT_EVERY } from "./serial/nmea.ts";

const REQUEST = Buffer.from("0123456789abcdef");
const BLOCK = Buffer.from(Array.from({ length: 16 * 1024 }, (_, index) => index % 251));
const TWO_BLOCKS = Buffer.concat([BLOCK, BLOCK]);

const MICROSECONDS = { unit: "µs", better: "lower" } as const;

type Measure = (clients: Client[], orders: Writable) => Promise<Record<string, number>>;

/** `devices` is the program behind the ports. `measure` is given its standard input. */
function row(
  name: string,
  ports: number,
  metrics: MeasuredRow["metrics"],
  measure: Measure,
  devices = "echo.ts",
): Row {
  const contender = (open: Open): Contender => async () => {
    const script = fileURLToPath(new URL(`./serial/${devices}`, import.meta.url));
    const child = spawn("node", ["--no-warnings", script, String(ports)]);
    const [line] = await once(createInterface(child.stdout), "line");
    const clients = await Promise.all((JSON.parse(line) as string[]).map((path) => open(path)));
    return () => measure(clients, child.stdin);
  };
  return {
    name,
    workload: "serial",
    metrics,
    contenders: {
      "yield*": contender(withTasks),
      await: contender(withAwait),
      serialport: contender(withSerialport),
    },
    only: { serialport: ["node"] },
    standIn: { serialport: "node" },
  };
}

/** The seconds, and the microseconds of CPU on all threads, that `work` takes. */
async function cost(work: () => PromiseLike<unknown>): Promise<{ seconds: number; cpu: number }> {
  const [before, start] = [process.cpuUsage(), performance.now()];
  await work();
  const { user, system } = process.cpuUsage(before);
  return { seconds: (performance.now() - start) / 1000, cpu: user + system };
}

function trips(client: Client, count: number, onTrip?: () => void): PromiseLike<void> {
  return client.converse(REQUEST, (reply) => {
    for (let i = 0; i < REQUEST.length; i++) equal(reply[i], REQUEST[i]);
    onTrip?.();
    return --count > 0;
  });
}

function echoBlocks(client: Client, count: number): PromiseLike<unknown> {
  let received = 0;
  return client.stream(BLOCK, count, (chunk) => {
    for (let at = 0; at < chunk.length; at += BLOCK.length) {
      const part = chunk.subarray(at, at + BLOCK.length);
      const offset = (received + at) % BLOCK.length;
      equal(TWO_BLOCKS.compare(part, 0, part.length, offset, offset + part.length), 0);
    }
    return (received += chunk.length) < count * BLOCK.length;
  });
}

const roundTrip = row(
  "serial round trip, 16 bytes",
  1,
  { p50: MICROSECONDS, p99: MICROSECONDS, CPU: MICROSECONDS },
  async ([client]) => {
    const times = new Float64Array(5000);
    await trips(client, 3 * times.length);
    let [done, last] = [0, performance.now()];
    const { cpu } = await cost(() =>
      trips(client, times.length, () => {
        const now = performance.now();
        times[done++] = (now - last) * 1000;
        last = now;
      })
    );
    times.sort();
    return { p50: times[done * 0.5], p99: times[done * 0.99], CPU: cpu / done };
  },
);

const bulk = row(
  "serial bulk echo",
  1,
  { rate: { unit: "MB/s", better: "higher" } },
  async ([client]) => {
    await echoBlocks(client, 256);
    const { seconds } = await cost(() => echoBlocks(client, 1024));
    return { rate: 1024 * BLOCK.length / 1e6 / seconds };
  },
);

const manyPorts = row(
  "serial round trips on 64 ports",
  64,
  { rate: { unit: "trips/s", better: "higher" }, CPU: MICROSECONDS },
  async (clients) => {
    const all = (count: number): Promise<unknown> =>
      Promise.all(clients.map((client) => trips(client, count)));
    await all(100);
    const { seconds, cpu } = await cost(() => all(150));
    return { rate: 64 * 150 / seconds, CPU: cpu / 64 / 150 };
  },
);

const idle = row(
  "serial idle, 64 waiting reads",
  64,
  { CPU: { unit: "µs/s", better: "lower" } },
  async (clients) => {
    for (const client of clients) client.listen();
    // Lets the compiler and the collector finish with the set-up, which takes Bun some seconds.
    await delay(8000);
    const { seconds, cpu } = await cost(() => delay(500));
    return { CPU: cpu / seconds };
  },
);

const nmea = row(
  "program: 64 serial ports of NMEA",
  64,
  { rate: { unit: "sentences/s", better: "higher" }, CPU: MICROSECONDS },
  async (clients, orders) => {
    async function receive(fixes: number): Promise<void> {
      orders.write(`${fixes}\n`);
      await Promise.all(clients.map(async (client) => {
        let [lines, valid] = [0, 0];
        await client.readLines(5000, (line) => {
          if (isValid(line)) valid++;
          return ++lines < fixes * SENTENCES;
        });
        equal(valid, fixes * SENTENCES - fixes / SPOILT_EVERY);
      }));
    }
    await receive(200);
    const { seconds, cpu } = await cost(() => receive(400));
    const sentences = 64 * 400 * SENTENCES;
    return { rate: sentences / seconds, CPU: cpu / sentences };
  },
  "receivers.ts",
);

export const rows: Row[] = process.platform === "linux"
  ? [roundTrip, bulk, manyPorts, { ...idle, footprint: true }, nmea]
  : [];
