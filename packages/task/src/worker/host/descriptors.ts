import { close } from "node:fs";
import { clearTimeout, setTimeout } from "node:timers";

/** The most that are closed for one worker. */
const CAPACITY = 4096;
/** How long a report waits. Deno cannot stop a spinning worker, and a port's close can stall. */
const LIMIT_MS = 1000;

declare const Deno: {
  dlopen(path: string, symbols: object): {
    symbols: { sched_getscheduler(threadId: number): number; close(fd: number): Promise<number> };
    close(): void;
  };
};

/**
 * Where `@pendant/hal` records what a worker has open. The first word is the kernel's id of the
 * thread. Each of the others is 0, or one more than a descriptor that no other thread uses.
 */
export function descriptorRecord(): SharedArrayBuffer {
  return new SharedArrayBuffer((1 + CAPACITY) * Int32Array.BYTES_PER_ELEMENT);
}

/** Closes what an exited worker left open, off the event loop. Calls back then, or at the limit. */
export function closeDescriptors(record: SharedArrayBuffer, callback: () => void): void {
  const words = new Int32Array(record);
  if (Atomics.load(words, 0) === 0) return callback();
  const left = (): number[] => [...words.subarray(1).filter(Boolean)].map((word) => word - 1);
  const closing = "Deno" in globalThis
    ? closeOnDeno(words[0], left)
    : Promise.all(left().map((fd) => new Promise((done) => close(fd, done))));
  let limit: ReturnType<typeof setTimeout>;
  void new Promise((done) => {
    limit = setTimeout(done, LIMIT_MS);
    void closing.then(done);
  }).then(() => {
    clearTimeout(limit);
    callback();
  });
}

/** Deno reports an exit before the thread has ended, and its `node:fs` closes only its own files. */
async function closeOnDeno(threadId: number, left: () => number[]): Promise<void> {
  const libc = Deno.dlopen("libc.so.6", {
    sched_getscheduler: { parameters: ["i32"], result: "i32" },
    close: { parameters: ["i32"], result: "i32", nonblocking: true },
  });
  for (let ms = 1; libc.symbols.sched_getscheduler(threadId) >= 0; ms = Math.min(ms + 1, 100)) {
    await new Promise((done) => setTimeout(done, ms).unref());
  }
  await Promise.all(left().map((fd) => libc.symbols.close(fd)));
  libc.close();
}
