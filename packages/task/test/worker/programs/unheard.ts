// Prints the failures that reach `onError` from results that nobody has waited for.
import process from "node:process";
import { WorkerPool } from "@pendant/task/worker";
import { liveHeap } from "../../../../../test-support/heap.ts";
import { JOBS } from "../pools.ts";

const heard: unknown[] = [];
const pool = new WorkerPool(JOBS, { size: 1, onError: (error) => heard.push(error) });
const fail = (name: string) => pool.trySubmit("throwValue", name)!;

// An engine may keep a few objects that it last touched, so only some need be collected.
for (let i = 0; i < 20; i++) void fail("forgotten");
const [late, dropped] = [fail("awaited late"), fail("dropped")];
Object.assign(globalThis, { kept: fail("kept") });
await pool.close();
await late.catch(() => {});
dropped.drop();
for (let i = 0; i < 100 && !heard.includes("forgotten"); i++) await liveHeap();
const before = new Set(heard);
process.on("exit", () => console.log(JSON.stringify([[...before].sort(), heard.sort()])));
