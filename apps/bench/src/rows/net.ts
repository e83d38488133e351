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
import { longestTurn, TURN } from "../longest-turn.ts";
import type { Contender, MeasuredRow, Row } from "../row.ts";

/** Starts a server. `stop` drops all its clients at once. */
type Server = () => Promise<{ port: number; stop(): Promise<unknown> }>;
/** Gives the client an order. `value` is its answer, and `cpu` the server's microseconds. */
type Ask = (order: string, count: number) => Promise<{ value: number; cpu: number }>;

function pendant(handler: Handler): Server {
  return async () => {
    const listener = await listen({ port: 0 });
    const server = run(serve(listener, handler, { limit: Infinity, drain: 0 }));
    return { port: listener.address.port, stop: () => (server.cancel(), server.catch(() => {})) };
  };
}

function raw(handler: (socket: net.Socket) => void): Server {
  return async () => {
    const server = net.createServer({ noDelay: true }, handler).listen(0, "127.0.0.1");
    await once(server, "listening");
    const sockets = new Set<net.Socket>();
    server.on("connection", (socket) => sockets.add(socket));
    function stop(): Promise<unknown> {
      for (const socket of sockets) socket.resetAndDestroy();
      return once(server.close(), "close");
    }
    return { port: (server.address() as net.AddressInfo).port, stop };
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
  measure: (ask: Ask, stop: () => Promise<unknown>) => Promise<Record<string, number>>,
): Row {
  const contender = (server: Server): Contender => async () => {
    const { port, stop } = await server();
    const script = fileURLToPath(new URL("./net/client.ts", import.meta.url));
    const client = spawn("node", ["--no-warnings", script, String(port)], {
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
      }, stop);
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
  {
    ...row(
      "10,000 TCP connections, opened and then dropped at once",
      echoServers,
      TURN,
      (ask, stop) => longestTurn(() => ask("idle", 10_000).then(stop)),
    ),
    footprint: true,
  },
];
