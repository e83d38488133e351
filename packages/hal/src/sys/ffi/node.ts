import process from "node:process";
import { type Epoll, type Ffi, LIBC, type Poller, pollFromC } from "./ffi.ts";
import { socketPollers } from "./socket-poller.ts";

type Native = (...args: unknown[]) => never;

interface Library {
  getFunction(name: string, signature: { arguments: string[]; return: string }): Native;
  registerCallback(signature: { arguments: string[] }, callback: () => void): bigint;
}

/** The part of `node:ffi` that is used. */
export interface NodeFfi {
  DynamicLibrary: new (path: string | null) => Library;
  getRawPointer(bytes: Uint8Array): bigint;
  toArrayBuffer(pointer: bigint, length: number, copy: boolean): ArrayBuffer;
}

const UV_POLL = 8;
const UV_READABLE = 1;

// The thread that starts the worker has given the notice that `node:ffi` is experimental.
const WORKER_PRELUDE = `
  process.emitWarning = () => {};
  const ffi = process.getBuiltinModule("node:ffi");
  const libraries = globalThis.libraries = [];
  const bind = (name, types, result = "i32") => {
    libraries.push(new ffi.DynamicLibrary("${LIBC}"));
    return libraries.at(-1).getFunction(name, { arguments: types, return: result });
  };
  const errnoAt = bind("__errno_location", [], "ptr")();
  const errnos = new Int32Array(ffi.toArrayBuffer(errnoAt, 4, false));
  const errno = () => errnos[0];
  const addressOf = (bytes) => ffi.getRawPointer(bytes);
`;

/** A library that is collected takes its functions and callbacks with it. */
const libraries: Library[] = [];

/** Calls C through `node:ffi`. */
export function nodeFfi(ffi: NodeFfi): Ffi {
  // A library allows one signature for each name, and `ioctl` needs two.
  const find = (name: string, parameters: string[], result: string, library = LIBC): Native =>
    load(ffi, library).getFunction(name, { arguments: parameters, return: result });
  const errno = new Int32Array(ffi.toArrayBuffer(find("__errno_location", [], "ptr")(), 4, false));
  const { isMainThread } = process.getBuiltinModule("node:worker_threads");
  const bind: Ffi["bind"] = (name, parameters, result = "i32", library) =>
    find(name, [...parameters], result, library);
  return {
    bind,
    errno: () => errno[0]!,
    size: BigInt,
    addressOf: (bytes) => ffi.getRawPointer(bytes),
    workerPrelude: () => WORKER_PRELUDE,
    poller: isMainThread ? (epoll) => uvPoller(ffi, epoll) : socketPollers(bind),
  };
}

function load(ffi: NodeFfi, path: string | null): Library {
  const library = new ffi.DynamicLibrary(path);
  libraries.push(library);
  return library;
}

/** Has the main thread's libuv loop watch the epoll descriptor, for the life of the process. */
function uvPoller(ffi: NodeFfi, epoll: Epoll): Poller {
  const node = load(ffi, null);
  const find = (name: string, parameters: string[], result = "void"): Native =>
    node.getFunction(name, { arguments: parameters, return: result });
  const size = find("uv_handle_size", ["i32"], "u64")(UV_POLL);
  const handle = find("malloc", ["u64"], "ptr")(size);
  const loop = find("uv_default_loop", [], "ptr")();
  const callback = node.registerCallback({ arguments: [] }, () => pollFromC(epoll));
  find("uv_poll_init", ["ptr", "ptr", "i32"])(loop, handle, epoll.fd);
  find("uv_poll_start", ["ptr", "i32", "ptr"])(handle, UV_READABLE, callback);
  const ref = find("uv_ref", ["ptr"]);
  const unref = find("uv_unref", ["ptr"]);
  unref(handle);
  // Node runs its loop once more as it tears down, when the callback may be gone.
  const stop = find("uv_poll_stop", ["ptr"]);
  process.once("exit", () => stop(handle));
  return { ref: () => ref(handle), unref: () => unref(handle) };
}
