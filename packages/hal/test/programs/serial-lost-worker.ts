// Ends a worker that holds a port, over and over, and prints how many descriptors are left behind.
import { readdirSync, readlinkSync } from "node:fs";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { openPty, openSerial } from "@pendant/hal";
import { run } from "@pendant/task";
import { WorkerPool } from "@pendant/task/worker";
import type * as jobs from "./serial-jobs.ts";

const JOBS = new URL("./serial-jobs.ts", import.meta.url);
const [end] = process.argv.slice(2);

function countOpen(pattern: RegExp): number {
  return readdirSync("/proc/self/fd").filter((fd) => {
    try {
      return pattern.test(readlinkSync(`/proc/self/fd/${fd}`));
    } catch {
      return false;
    }
  }).length;
}

await using pty = await openPty();
const terminals = () => countOpen(/^\/dev\/pt/);
const atStart = terminals();

async function inPool(): Promise<void> {
  await using pool = new WorkerPool<typeof jobs>(JOBS, { size: 1, killAfter: 0 });
  const job = run(pool.run("hold", pty.path, end));
  const ended = job.catch(() => {});
  await pty.readLine();
  await pty.writeLine("go");
  await pty.flush();
  if (end === "terminate") await pool.terminate();
  if (end === "kill") job.cancel();
  await ended;
}

if (end === "reuse") {
  // These take the numbers that the worker has given up.
  const pool = new WorkerPool<typeof jobs>(JOBS, { size: 1 });
  await pool.run("openAndClose", pty.path);
  const others = await Promise.all(Array.from({ length: 20 }, () => openPty()));
  await pool.terminate();
  console.log(terminals() - atStart - others.length);
} else if (end === "lent") {
  const pool = new WorkerPool<typeof jobs>(JOBS, { size: 1 });
  await pool.run("lendOneOfTwo", pty.path);
  await pool.terminate();
  console.log(terminals() - atStart);
} else if (end === "spin") {
  const pool = new WorkerPool<typeof jobs>(JOBS, { size: 1 });
  const state = new Int32Array(new SharedArrayBuffer(4));
  const ended = run(pool.run("spin", pty.path, state.buffer)).catch(() => {});
  while (Atomics.load(state, 0) === 0) await delay(1);
  await pool.terminate();
  await ended;
  const whileSpinning = terminals() - atStart;
  Atomics.store(state, 0, 2);
  while (terminals() > atStart) await delay(1);
  console.log(`${whileSpinning} ${terminals() - atStart}`);
} else {
  for (let round = 0; round < 3; round++) {
    await inPool();
    await (await openSerial(pty.path, { baudRate: 9600 })).close();
  }
  console.log(terminals() - atStart);
}
