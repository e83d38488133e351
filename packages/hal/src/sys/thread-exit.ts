import process from "node:process";
import { NATIVE, SIGEV_THREAD } from "./constants.ts";
import { addressOfFunction, type Ffi } from "./ffi/ffi.ts";
import { Struct } from "./struct.ts";

/** Offsets in glibc's `FILE`, whose layout is part of its ABI. */
export const FILE = { _fileno: 112 };

/** Offsets in its `struct aiocb`. */
export const AIOCB = {
  sizeof: 168,
  aio_fildes: 0,
  "aio_sigevent.sigev_value": 32,
  "aio_sigevent.sigev_notify": 44,
  "aio_sigevent.sigev_notify_function": 48,
};

/** The descriptors that a thread has open. */
export interface OpenDescriptors {
  /** Has `fd` closed when the thread ends, and gives it back. It ignores `-errno`. */
  add(fd: number): number;
  /** As `add`, for one whose close may take long. That goes on after the thread has ended. */
  addSlow(fd: number): number;
  /** Undoes `add`, and gives `fd` back. Call it before closing: the number is soon reused. */
  remove(fd: number): number;
}

const UNTRACKED: OpenDescriptors = { add: (fd) => fd, addSlow: (fd) => fd, remove: (fd) => fd };

/**
 * Has the C library close a worker's descriptors as its thread ends. No JavaScript runs in a worker
 * that is terminated, and no other thread can tell when it has stopped using them.
 *
 * A thread's exit handler takes one pointer and cannot be withdrawn. So each has a slot in C's
 * memory, which names an open descriptor, or none until it is reused.
 */
export function closeAtThreadExit(ffi: Ffi): OpenDescriptors {
  const { isMainThread, workerData } = process.getBuiltinModule("node:worker_threads");
  const atThreadExit = isMainThread ? undefined : bindAtThreadExit(ffi);
  if (atThreadExit === undefined) return UNTRACKED;
  const { size } = ffi;
  const fdopen = ffi.bind("fdopen", ["i32", "buffer"], "u64");
  const memcpy = ffi.bind("memcpy", ["u64", "buffer", "u64"], "u64");
  const malloc = ffi.bind("malloc", ["u64"], "u64");
  const [fclose, close, aioRead] = ["fclose", "close", "aio_read"].map((name) =>
    addressOfFunction(ffi, name)
  );
  const taken = new Map<number, { slot: bigint; spare: bigint[] }>();

  /** The handler is `fclose`, on a `FILE` that is never read or written. */
  function newSlot(fd: number): bigint | undefined {
    const file = BigInt(fdopen(fd, new TextEncoder().encode("r\0")));
    if (file === 0n) return undefined;
    atThreadExit!(size(file), size(fclose));
    return file + BigInt(FILE._fileno);
  }

  /**
   * Node's event loop waits for an ending worker, so this close needs a thread of its own. The
   * handler is `aio_read` of no file, whose failure libc announces by calling `close` on a new one.
   */
  function newSlowSlot(fd: number): bigint | undefined {
    const address = aioRead === 0n ? 0n : BigInt(malloc(size(AIOCB.sizeof)));
    if (address === 0n) return newSlot(fd);
    const request = new Struct(AIOCB.sizeof)
      .setU32(AIOCB.aio_fildes, -1)
      .setU32(AIOCB["aio_sigevent.sigev_value"], fd)
      .setU32(AIOCB["aio_sigevent.sigev_notify"], SIGEV_THREAD);
    request.setU64(AIOCB["aio_sigevent.sigev_notify_function"], close);
    memcpy(size(address), request.bytes, size(AIOCB.sizeof));
    atThreadExit!(size(address), size(aioRead));
    return address + BigInt(AIOCB["aio_sigevent.sigev_value"]);
  }

  function fill(slot: bigint, fd: number): void {
    memcpy(size(slot), Int32Array.of(fd), size(4));
  }

  function adder(makeSlot: typeof newSlot): OpenDescriptors["add"] {
    const spare: bigint[] = [];
    return (fd) => {
      const slot = fd < 0 ? undefined : spare.pop() ?? makeSlot(fd);
      if (slot === undefined) return fd;
      fill(slot, fd);
      taken.set(fd, { slot, spare });
      return fd;
    };
  }

  // A WorkerPool that is given the thread's id waits for its end before it reports the worker gone.
  const threadId = workerData?.["pendant.threadId"];
  if (threadId instanceof SharedArrayBuffer) {
    Atomics.store(new Int32Array(threadId), 0, ffi.bind("syscall", ["u64"])(size(NATIVE.gettid)));
  }

  return {
    add: adder(newSlot),
    addSlow: adder(newSlowSlot),
    remove(fd): number {
      const entry = taken.get(fd);
      if (entry === undefined) return fd;
      fill(entry.slot, -1);
      taken.delete(fd);
      entry.spare.push(entry.slot);
      return fd;
    },
  };
}

/** Gives undefined on musl, which has no such handlers. */
function bindAtThreadExit(ffi: Ffi): ((argument: unknown, handler: unknown) => void) | undefined {
  try {
    const register = ffi.bind("__cxa_thread_atexit_impl", ["u64", "u64", "u64"]);
    // The last argument is any address in the library that holds the handler.
    return (argument, handler) => void register(handler, argument, handler);
  } catch {
    return undefined;
  }
}
