import assert from "node:assert/strict";
import type { Buffer } from "node:buffer";
import { readlinkSync } from "node:fs";
import process from "node:process";
import { setTimeout as delay } from "node:timers/promises";
import { type MessagePort, threadId } from "node:worker_threads";
import { never, scope, shield, sleep, withTimeout } from "@pendant/task";
import { jobSignal, throwIfCancelled, transfer, WorkerPool } from "@pendant/task/worker";
import { Flags } from "./flags.ts";

export const notAFunction = 1;
export const add = (a: number, b: number) => a + b;
export const echo = <T>(value: T) => value;
export const list = (...values: unknown[]) => values;
export const words = () => ["a", "b"];
export const wordsInSet = () => new Set(words());
export const whichThread = () => threadId;
export const unclonable = () => ({ callback() {} });

export async function addLater(a: number, b: number) {
  await delay(1);
  return a + b;
}

export function* addInTask(a: number, b: number) {
  yield* sleep(1);
  return a + b;
}

export const addInScope = (a: number, b: number) =>
  scope(function* (s) {
    return yield* s.spawn(addInTask(a, b));
  });

export async function addInInnerPool(a: number, b: number): Promise<unknown> {
  const pool = new WorkerPool(import.meta.url, { size: 1 });
  try {
    return await pool.run("add", a, b);
  } finally {
    await pool.close();
  }
}

const remembered: unknown[] = [];
export const remember = (value: unknown) => void remembered.push(value);
export const recall = () => remembered;

let ticks = 0;
export const startTicking = () => void setInterval(() => ticks++, 1);
export const ticksSoFar = () => ticks;

export function increment(cells: Int32Array, index: number) {
  Atomics.add(cells, index, 1);
  return index;
}

let lastMoved: Uint8Array;
export function doubleInPlace(bytes: Uint8Array) {
  bytes.forEach((byte, i) => bytes[i] = byte * 2);
  return transfer(lastMoved = bytes);
}
export const lengthOfLastMoved = () => lastMoved.length;

export function greet({ port }: { port: MessagePort }) {
  port.postMessage("hello");
}

export function throwValue(value: unknown) {
  throw value;
}

export function throwRichError() {
  class SensorError extends RangeError {
    override name = "SensorError";
  }
  const cause = new AggregateError([new TypeError("first"), "second"], "both failed");
  const error = new SensorError("out of range", { cause });
  throw Object.assign(error, { code: "E_RANGE", reading: { volts: 9 }, retry() {}, self: error });
}

export const timeOut = () => withTimeout(never(), 1);

export function exit() {
  process.exit(3);
}

/** The folder of this thread in /proc, which lasts as long as the thread. */
export const threadFolder = () => `/proc/${readlinkSync("/proc/thread-self")}`;

/** Leaves its pool time to act, in a listener of the exit or before that. */
export function exitSlowly(memory: SharedArrayBuffer, when: "in" | "before" | "throwing") {
  const flags = new Flags(memory);
  const pause = () => (flags.set("started"), flags.block("released", 200));
  if (when === "before") pause();
  else process.on("exit", when === "in" ? pause : () => (pause(), JSON.parse("")));
  exit();
}

export function throwTwice() {
  for (const text of ["first", "second"]) setImmediate(() => assert.fail(text));
  return new Promise(() => {});
}

export function throwFromTimer() {
  setTimeout(() => {
    throw new RangeError("from a timer");
  });
  return new Promise(() => {});
}

export function leaveRejection() {
  void Promise.reject(new RangeError("from a promise"));
  return new Promise(() => {});
}

export function exitOnceIdle(memory: SharedArrayBuffer) {
  void new Flags(memory).until("released").then(exit);
}

/** Holds its thread until it is released. */
export function block(memory: SharedArrayBuffer, isThenFailing = false) {
  const flags = new Flags(memory);
  flags.set("started");
  flags.block("released");
  if (isThenFailing) throw new Error("failed late");
  return "released";
}

export function spin(memory: SharedArrayBuffer) {
  new Flags(memory).set("started");
  for (;;);
}

let lastFlags: Flags;
export const setFlags = (memory: SharedArrayBuffer) => void (lastFlags = new Flags(memory));
export const announce = () => lastFlags.set("released");

export function spinPolitely(memory: SharedArrayBuffer) {
  const flags = lastFlags = new Flags(memory);
  try {
    flags.set("started");
    for (;;) throwIfCancelled();
  } finally {
    flags.set("cleaned");
  }
}

export async function waitOnSignal(memory: SharedArrayBuffer) {
  const flags = new Flags(memory);
  try {
    flags.set("started");
    await delay(1e6, undefined, { signal: jobSignal() });
  } finally {
    await delay(5);
    flags.set("cleaned");
  }
}

export function* waitInTask(memory: SharedArrayBuffer, isCleanupFailing = false) {
  const flags = new Flags(memory);
  try {
    flags.set("started");
    yield* never();
  } finally {
    yield* sleep(5);
    flags.set("cleaned");
    if (isCleanupFailing) throwValue(new Error("cleanup failed"));
  }
}

export function* finishShielded(memory: SharedArrayBuffer) {
  const flags = new Flags(memory);
  return yield* shield(function* () {
    flags.set("started");
    while (!jobSignal().aborted) yield* sleep(1);
    return "finished";
  });
}

export const hex = (bytes: Buffer) => `${bytes.toString("hex")} of ${bytes.buffer.byteLength}`;

export function print(count: number) {
  for (let line = 0; line < count; line++) console.log(`line ${line}`);
}
