import process from "node:process";
import { type Call, type Ffi, LIBC } from "./ffi.ts";
import { WorkerPoller } from "./worker-poller.ts";

interface BunFfi {
  dlopen(
    path: string,
    symbols: Record<string, { args: string[]; returns: string }>,
  ): { symbols: Record<string, Call> };
  ptr(bytes: Uint8Array): number;
  toArrayBuffer(pointer: number, offset: number, length: number): ArrayBuffer;
}

const WORKER_PRELUDE = `
  const ffi = process.getBuiltinModule("bun:ffi");
  const bind = (name, types, returns = "i32") => ffi.dlopen("${LIBC}", {
    [name]: { args: types.map((type) => type === "buffer" ? "ptr" : type), returns },
  }).symbols[name];
  const errnos = new Int32Array(ffi.toArrayBuffer(bind("__errno_location", [], "ptr")(), 0, 4));
  const errno = () => errnos[0];
  const addressOf = (bytes) => BigInt(ffi.ptr(bytes));
`;

/** Calls C through `bun:ffi`. */
export function bunFfi(): Ffi {
  const ffi = process.getBuiltinModule("bun:ffi") as BunFfi;
  const find = (name: string, args: string[], returns: string, library = LIBC): Call =>
    ffi.dlopen(library, { [name]: { args, returns } }).symbols[name]!;
  const errno = new Int32Array(ffi.toArrayBuffer(find("__errno_location", [], "ptr")(), 0, 4));
  return {
    bind: (name, parameters, result = "i32", library) =>
      find(name, parameters.map((type) => type === "buffer" ? "ptr" : type), result, library),
    errno: () => errno[0]!,
    size: (value) => value,
    // Asking for `buffer` moves a small array's bytes to where they will stay.
    addressOf: (bytes) => bytes.buffer.byteLength === 0 ? 0n : BigInt(ffi.ptr(bytes)),
    workerPrelude: () => WORKER_PRELUDE,
    poller: (epoll) => new WorkerPoller(epoll),
    pollsOnThread: true,
  };
}
