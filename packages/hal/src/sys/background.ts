import process from "node:process";
import { CallThreads } from "./call-threads.ts";
import { NATIVE } from "./constants.ts";
import { addressOfFunction, type Ffi, LIBPTHREAD } from "./ffi/ffi.ts";
import { type FileCall, finishedJob, type Job, makeCalls } from "./file-calls.ts";
import { claimInterruptSignal } from "./interrupt-signal.ts";
import type { Sys } from "./sys.ts";

/** Makes the calls in which a driver may take its time, even on a non-blocking descriptor. */
export interface Background {
  /** Whether a job of `call` can be interrupted. */
  canInterrupt(): boolean;
  /** As `makeCalls`. The job throws if its thread fails. */
  call(fd: number, calls: readonly FileCall[]): Job;
  close(fd: number): Job;
  /** Keeps a thread ready for `call`, until the result is disposed. */
  keepReady(): Disposable;
}

export function bindBackground(ffi: Ffi, sys: Sys): Background {
  const { size } = ffi;
  let claimed: number | undefined;
  const signal = (): number => claimed ??= claimInterruptSignal(ffi);
  const create = ffi.bind("pthread_create", ["buffer", "u64", "u64", "u64"], "i32", LIBPTHREAD);
  const tryJoin = ffi.bind("pthread_tryjoin_np", ["u64", "u64"], "i32", LIBPTHREAD);
  const kill = ffi.bind("pthread_kill", ["u64", "i32"], "i32", LIBPTHREAD);
  const syscall = ffi.bind("syscall", ["u64", "u64", "u64", "u64"]);
  const closeRoutine = size(addressOfFunction(ffi, "close"));
  const threads = new CallThreads(
    ffi.workerPrelude(),
    (id) => void syscall(size(NATIVE.tgkill), size(process.pid), size(id), size(signal())),
  );
  // Node's own FFI has no asynchronous calls, so where workers are forbidden nothing can make them.
  const hasWorkers = process.permission?.has("worker") !== false;

  return {
    canInterrupt: () => hasWorkers && signal() !== 0,
    call(fd, calls): Job {
      if (!hasWorkers) return finishedJob(makeCalls(sys, fd, calls));
      return threads.call(sys.lend(fd), calls, sys.adopt);
    },
    // `close` takes one integer, so it can be a bare thread's start routine. That costs far less
    // than a worker, needs no permission, and is not waited for when the process exits.
    close(fd): Job {
      const id = new BigUint64Array(1);
      sys.lend(fd);
      if (create(id, size(0), closeRoutine, size(fd)) !== 0) return finishedJob([sys.close(fd)]);
      return {
        finish: () => tryJoin(size(id[0]), size(0)) === 0 ? [0] : undefined,
        interrupt: () => void kill(size(id[0]), signal()),
      };
    },
    keepReady: () => threads.keepReady(),
  };
}
