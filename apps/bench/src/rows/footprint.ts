import { equal } from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { channel, type Receiver, type Sender } from "@pendant/sync";
import { never, run, Scope, scope, type Task, type Work, yieldNow } from "@pendant/task";
import { liveHeap } from "../../../../test-support/heap.ts";
import { importEffect } from "../peers.ts";
import type { Contender, Row } from "../row.ts";

/** Parks `count` tasks, and gives the way to cancel them all. */
type Park = (count: number, onParked: () => void) => Promise<() => PromiseLike<unknown>>;

function parking(count: number, load: () => Park | Promise<Park>): Contender {
  return async () => {
    const park = await load();
    await (await park(1000, () => {}))();
    return async () => {
      let parked = 0;
      const before = await liveHeap();
      const cancel = await park(count, () => parked++);
      const bytes = await liveHeap() - before;
      equal(parked, count);
      const start = performance.now();
      await cancel();
      return { memory: bytes / count, cancel: (performance.now() - start) * 1e6 / count };
    };
  };
}

const PARKED = 100_000;

function parkingTasks(parked: (onParked: () => void) => Work<void>): Contender {
  return parking(PARKED, () => async (count, onParked) => {
    const tasks = new Scope();
    for (let i = 0; i < count; i++) tasks.background(parked(onParked));
    await tasks.spawn(yieldNow());
    return () => tasks.join();
  });
}

function* parkedTask(onParked: () => void): Task<void> {
  onParked();
  yield* never();
}

const parkedTasks: Row = {
  name: "100,000 parked tasks",
  footprint: true,
  metrics: {
    memory: { unit: "bytes", better: "lower" },
    cancel: { unit: "ns", better: "lower" },
  },
  contenders: {
    "yield*": parkingTasks(parkedTask),
    await: parkingTasks((onParked) => async () => {
      onParked();
      await never();
    }),
    Effect: parking(PARKED, async () => {
      const { Effect, Fiber } = await importEffect();
      const parked = Effect.fnUntraced(function* (onParked: () => void) {
        onParked();
        yield* Effect.never;
      });
      return (count, onParked) =>
        new Promise((resolve) => {
          const root = Effect.runFork(Effect.gen(function* () {
            for (let i = 0; i < count; i++) {
              yield* Effect.forkChild(parked(onParked), { startImmediately: true });
            }
            resolve(() => Effect.runPromise(Fiber.interrupt(root)));
            yield* Effect.never;
          }));
        });
    }),
  },
};

const timerLateness: Row = {
  name: "host timer beside endless ping-pong",
  footprint: true,
  metrics: { "p99 lateness": { unit: "ms", better: "lower" } },
  contenders: {
    "yield*": () => async () => {
      function* echo(from: Receiver<number>, to: Sender<number>): Task<void> {
        for (;;) yield* to.send((yield* from.receive()) as number);
      }
      const [ping, pong] = [channel<number>(1), channel<number>(1)];
      const busy = run(scope(function* (s) {
        s.spawn(echo(ping.receiver, pong.sender));
        s.spawn(echo(pong.receiver, ping.sender));
        yield* ping.sender.send(0);
      }));
      const lateness: number[] = [];
      for (let i = 0; i < 200; i++) {
        const [start, ms] = [performance.now(), 1 + i % 3];
        await new Promise((resolve) => setTimeout(resolve, ms));
        lateness.push(performance.now() - start - ms);
      }
      busy.cancel();
      await busy.catch((error) => equal(error.name, "CancelledError"));
      return { "p99 lateness": lateness.sort((a, b) => a - b)[197] };
    },
  },
};

/** Times an import in a fresh process, since this one has loaded Pendant already. */
function importing(...specifiers: string[]): Contender {
  const script = fileURLToPath(new URL("../time-import.mjs", import.meta.url));
  const flags = "Deno" in globalThis
    ? ["run", "--allow-all", "--no-config", "--node-modules-dir=manual"]
    : [];
  return () => () => {
    const output = execFileSync(process.execPath, [...flags, script, ...specifiers]);
    return { import: Number(output.toString()) };
  };
}

const startUp: Row = {
  name: "start-up",
  footprint: true,
  metrics: { import: { unit: "ms", better: "lower" } },
  contenders: {
    "yield*": importing("@pendant/futures", "@pendant/task"),
    Effect: importing("effect/Effect"),
    Effection: importing("effection"),
  },
};

export const rows: Row[] = [parkedTasks, timerLateness, startUp];
