import process from "node:process";
import { ownLocation } from "../optional-package.ts";
import { type Call, type Epoll, type Ffi, LIBC, type Poller, pollFromC } from "./ffi.ts";
import { socketPollers } from "./socket-poller.ts";

/** The part of koffi that is used. */
export interface Koffi {
  load(path: string): { func(name: string, result: string, parameters: string[]): Call };
  errno(): number;
  address(bytes: Uint8Array): bigint;
  node: { poll(fd: number, events: { readable: true }, callback: () => void): Poller };
}

const TYPES = { i32: "int", u32: "unsigned int", u64: "size_t", buffer: "void *" };

/** Calls C through koffi, for a Node without `node:ffi`. */
export function koffiFfi(koffi: Koffi): Ffi {
  const libc = koffi.load(LIBC);
  const { isMainThread } = process.getBuiltinModule("node:worker_threads");
  const bind: Ffi["bind"] = (name, parameters, result = "i32", library) =>
    (library === undefined ? libc : koffi.load(library)).func(
      name,
      TYPES[result],
      parameters.map((type) => TYPES[type]),
    );
  return {
    bind,
    errno: () => koffi.errno(),
    size: (value) => value,
    addressOf: (bytes) => koffi.address(bytes),
    workerPrelude: () => `
      const { createRequire } = process.getBuiltinModule("node:module");
      const koffi = createRequire(${JSON.stringify(ownLocation())})("koffi");
      const [libc, types] = [koffi.load("${LIBC}"), ${JSON.stringify(TYPES)}];
      const bind = (name, parameters) => libc.func(name, "int", parameters.map((key) => types[key]));
      const errno = () => koffi.errno();
      const addressOf = (bytes) => koffi.address(bytes);
    `,
    poller: isMainThread ? (epoll) => koffiPoller(koffi, epoll) : socketPollers(bind),
  };
}

function koffiPoller(koffi: Koffi, epoll: Epoll): Poller {
  const handle = koffi.node.poll(epoll.fd, { readable: true }, () => pollFromC(epoll));
  handle.unref();
  // The handle's own `close` is not a poller's.
  return { ref: () => handle.ref(), unref: () => handle.unref() };
}
