// Opens, reads, cancels, unplugs and reopens, and prints how much more the process holds after.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { openPty, openSerial } from "@pendant/hal";
import { run, scope, sleep, type Task, yieldNow } from "@pendant/task";
import { liveHeap } from "../../../../test-support/heap.ts";
import { dataOf } from "../conformance/serial.ts";
import { failure } from "../conformance/support.ts";

const LANES = 10;

function round(): Task<void> {
  return scope(function* (s) {
    const pty = s.use(yield* openPty());
    const port = s.use(yield* openSerial(pty.path, { baudRate: 9600 }));
    const cancelled = s.background(port.readLine());
    yield* yieldNow();
    cancelled.cancel();
    yield* yieldNow();
    yield* pty.write("line\n");
    assert.equal(yield* dataOf(port.readLine()), "line");
    const unplugged = s.spawn(failure("disconnected", port.readLine()));
    yield* yieldNow();
    pty.abort();
    yield* unplugged;
  });
}

async function holdingsAfter(rounds: number) {
  await Promise.all(Array.from({ length: LANES }, async () => {
    for (let left = rounds / LANES; left > 0; left--) await run(round());
  }));
  await sleep(100);
  return {
    heap: await liveHeap(),
    descriptors: readdirSync("/proc/self/fd").length,
    threads: readdirSync("/proc/self/task").length,
  };
}

const before = await holdingsAfter(2000);
const after = await holdingsAfter(10_000);
console.log(JSON.stringify({
  heap: after.heap - before.heap,
  descriptors: after.descriptors - before.descriptors,
  threads: after.threads - before.threads,
}));
