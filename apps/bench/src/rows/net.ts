// Each contender is a TCP server on loopback. Its client is another process, the same for all, whose
// CPU is not counted.
import { spawn } from "node:child_process";
import { once } from "node:events";
import net from "node:net";
import process from "node:process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { type Handler, listen, serve } from "@pendant/streams/net";
import { run } from "@pendant/task";
import { liveHeap } from "../../../../test-support/heap.ts";
import type { Contender, MeasuredRow, Row } from "../row.ts";

/** Starts a server, and gives its port. */
type Server = () => Promise<number>;
/** Gives the client an order. `value` is its answer, and `cpu` the server's microseconds. */
type Ask = (order: string, count: number) => Promise<{ value: number; cpu: number }>;

function pendant(handler: Handler): Server {
  return async () => {
    const listener = await listen({ port: 0 });
    void run(serve(listener, handler, { limit: Infinity }));
    return listener.address.port;
  };
}

function raw(handler: (socket: net.Socket) => void): Server {
  return async () => {
    const server = net.createServer({ noDelay: true }, handler).listen(0, "127.0.0.1");
    await once(server, "listening");
    return (server.address() as net.AddressInfo).port;
  };
}

const echoServers = {
  "yield*": pendant(function* (client) {
    for (let block; (block = yield* client.read()).status === "data";) {
      yield* client.write(block.data);
    }
  }),
  await: pendant(async (client) => {
    for (let block; (block = await client.read()).status === "data";) {
      await client.write(block.data);
    }
  }),
  "node:net": raw((socket) => socket.pipe(socket)),
};

const answer = (line: string): string => `OK ${line.slice(4)}\n`;

const lineServers = {
  "yield*": pendant(function* (client) {
    for (let line; (line = yield* client.readLine()).status === "data";) {
      yield* client.write(answer(line.data));
    }
  }),
  await: pendant(async (client) => {
    for (let line; (line = await client.readLine()).status === "data";) {
      await client.write(answer(line.data));
    }
  }),
  readline: raw((socket) => {
    // Corked, so that the answers to one chunk leave in one write.
    socket.on("data", () => socket.cork());
    createInterface({ input: socket }).on("line", (line) => socket.write(answer(line)));
    socket.on("data", () => socket.uncork());
  }),
};

function row(
  name: string,
  servers: Record<string, Server>,
  metrics: MeasuredRow["metrics"],
  measure: (ask: Ask) => Promise<Record<string, number>>,
): Row {
  const contender = (server: Server): Contender => async () => {
    const script = fileURLToPath(new URL("./net/client.ts", import.meta.url));
    const client = spawn("node", ["--no-warnings", script, String(await server())], {
      stdio: ["pipe", "pipe", "inherit"],
    });
    const answers = createInterface(client.stdout)[Symbol.asyncIterator]();
    return () =>
      measure(async (order, count) => {
        const before = process.cpuUsage();
        client.stdin.write(`${order} ${count}\n`);
        const { done, value } = await answers.next();
        if (done) throw new Error("The client has failed.");
        const { user, system } = process.cpuUsage(before);
        return { value: Number(value), cpu: user + system };
      });
  };
  const entries = Object.entries(servers).map(([name, server]) => [name, contender(server)]);
  return { name, workload: "TCP", metrics, contenders: Object.fromEntries(entries) };
}

const MICROSECONDS = { unit: "µs", better: "lower" } as const;
const BYTES = { unit: "bytes", better: "lower" } as const;

export const rows: Row[] = [
  row("TCP echo, 16 bytes", echoServers, { p50: MICROSECONDS, CPU: MICROSECONDS }, async (ask) => {
    await ask("trips", 30_000);
    const { value, cpu } = await ask("trips", 5000);
    return { p50: value, CPU: cpu / 5000 };
  }),
  row("TCP bulk echo", echoServers, { rate: { unit: "MB/s", better: "higher" } }, async (ask) => {
    await ask("blocks", 6144);
    return { rate: 2048 * 65_536 / 1e6 / (await ask("blocks", 2048)).value };
  }),
  row(
    "TCP line protocol, pipelined",
    lineServers,
    { line: { unit: "ns", better: "lower" } },
    async (ask) => {
      await ask("lines", 50_000);
      return { line: (await ask("lines", 100_000)).value * 1e9 / 100_000 };
    },
  ),
  {
    ...row("2,000 idle TCP connections", echoServers, { heap: BYTES }, async (ask) => {
      await ask("idle", 100);
      const heap = await liveHeap();
      await ask("idle", 2000);
      return { heap: (await liveHeap() - heap) / 2000 };
    }),
    footprint: true,
  },
];
