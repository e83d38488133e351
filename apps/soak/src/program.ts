// The process under test: `SEED SECONDS`. It runs until SIGTERM, and then prints its outcome.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import process from "node:process";
import { channel, CLOSED, type Receiver, SharedMutex } from "@pendant/sync";
import { all, attempt, fromPromise, main, scope, shield, sleep, type Task } from "@pendant/task";
import { WorkerError, WorkerPool } from "@pendant/task/worker";
import { liveHeap } from "../../../test-support/heap.ts";
import { Chance } from "./chance.ts";
import { childProcess } from "./child.ts";
import { connection } from "./connection.ts";
import type { Run } from "./flow.ts";
import * as jobs from "./jobs.ts";
import { socket } from "./socket.ts";
import { type Outcome, Tally } from "./verdict.ts";

const PORTS = 16;
const SOCKETS = 6;
const PROCESSES = 4;
const WORKERS = 2;
const MAX_SAMPLES = 60;

type Pool = WorkerPool<typeof jobs>;

const [seed, seconds] = process.argv.slice(2).map(Number);
const outcome: Outcome = { tally: new Tally(), samples: [] };
const { tally, samples } = outcome;
const chance = new Chance(seed);
/** Connections and crashes share it. The sampler holds it alone, to see the process at rest. */
const activity = new SharedMutex();

function* keepConnecting(run: Run): Task<never> {
  for (;;) {
    using _active = yield* activity.lockShared();
    yield* connection(run);
  }
}

/** Sockets and processes are driven by async functions, as the ports are by generators. */
async function keepRunning(round: (run: Run) => PromiseLike<void>, run: Run): Promise<never> {
  for (;;) {
    using _active = await activity.lockShared();
    await round(run);
  }
}

function countChildren(): number {
  const list = readFileSync(`/proc/self/task/${process.pid}/children`, "latin1");
  return list.split(" ").length - 1;
}

function* keepCrashing(pool: Pool): Task<never> {
  for (;;) {
    yield* sleep(chance.below(1500));
    using _active = yield* activity.lockShared();
    // After a cancel nothing could catch the crash, and it would fail the program.
    const result = yield* shield(attempt(pool.run("crash", chance.oneIn(2))));
    assert(!result.ok, "A job that crashed gave a value.");
    if (!(result.error instanceof WorkerError)) throw result.error;
    tally.crashes++;
  }
}

/** No retry is needed: a crash must fail only the job that caused it. */
function* sumInWorkers(blocks: Receiver<Uint8Array>, pool: Pool): Task<void> {
  for (let block; (block = yield* blocks.receive()) !== CLOSED;) {
    assert.equal(yield* pool.run("checksum", block), jobs.checksum(block));
    tally.summed += block.length;
  }
}

function* keepSampling(): Task<never> {
  const count = (folder: string): number => readdirSync(`/proc/self/${folder}`).length;
  for (;;) {
    yield* sleep(seconds * 1000 / MAX_SAMPLES);
    using _atRest = yield* activity.lock();
    const heap = yield* fromPromise(liveHeap);
    const { external, heapTotal: reserved, rss: resident } = process.memoryUsage();
    const [descriptors, threads] = [count("fd"), count("task")];
    const children = countChildren();
    samples.push({ heap, reserved, external, resident, descriptors, threads, children });
  }
}

await main(scope(function* (s) {
  s.defer(() => console.log(JSON.stringify(outcome)));
  const pool: Pool = s.use(
    new WorkerPool(new URL("./jobs.ts", import.meta.url), { size: WORKERS }),
  );
  const { sender, receiver } = channel<Uint8Array>(PORTS * 4);
  using blocks = sender;
  for (let i = 0; i < WORKERS * 4; i++) s.spawn(sumInWorkers(receiver, pool), { drain: true });

  const run: Run = { chance, tally, blocks };
  yield* all([
    ...Array.from({ length: PORTS }, () => keepConnecting(run)),
    ...Array.from({ length: SOCKETS }, () => () => keepRunning(socket, run)),
    ...Array.from({ length: PROCESSES }, () => () => keepRunning(childProcess, run)),
    keepCrashing(pool),
    keepSampling(),
  ]);
}));
