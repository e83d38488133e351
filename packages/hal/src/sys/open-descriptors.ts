import process from "node:process";
import { NATIVE } from "./constants.ts";
import type { Ffi } from "./ffi/ffi.ts";

/**
 * The descriptors that this thread alone uses. No JavaScript runs in a worker that is terminated,
 * so a `WorkerPool` reads this record once the thread has ended, and closes what is left in it.
 */
export interface OpenDescriptors {
  /** Gives `fd` back. It ignores `-errno`. */
  add(fd: number): number;
  /**
   * Gives `fd` back. Call it before a close, since the number is soon reused, and before another
   * thread is given the number, since that thread may outlive this one.
   */
  remove(fd: number): number;
}

/** Keeps the record in the memory that `@pendant/task/worker` describes in `descriptors.ts`. */
export function recordDescriptors(ffi: Ffi): OpenDescriptors {
  const memory = process.getBuiltinModule("node:worker_threads").workerData
    ?.["pendant.descriptors"];
  if (!(memory instanceof SharedArrayBuffer)) return { add: (fd) => fd, remove: (fd) => fd };
  const words = new Int32Array(memory);
  Atomics.store(words, 0, ffi.bind("syscall", ["u64"])(ffi.size(NATIVE.gettid)));
  function replace(from: number, to: number): void {
    const at = words.indexOf(from, 1);
    if (at > 0) Atomics.store(words, at, to);
  }
  return {
    add(fd): number {
      if (fd >= 0) replace(0, fd + 1);
      return fd;
    },
    remove(fd): number {
      replace(fd + 1, 0);
      return fd;
    },
  };
}
