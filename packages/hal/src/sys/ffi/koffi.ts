import process from "node:process";
import { ownLocation } from "../optional-package.ts";
import { type Call, type Epoll, type Ffi, LIBC, type Poller, pollFromC } from "./ffi.ts";
import { socketPollers } from "./socket-poller.ts";

/** The part of koffi that is used. */
export interface Koffi {
  load(path: string): { func(name: string, result: string, parameters: string[]): Call };
  errno(): number;
  /** koffi has had `poll` since 2.15. */
  node?: { poll?: KoffiPoll };
}

type KoffiPoll = (fd: number, events: { readable: true }, callback: () => void) => Poller;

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
  // It gives its first argument back. `koffi.address` takes no array in older versions.
  const memmove = libc.func("memmove", "size_t", ["void *", "void *", "size_t"]);
  const poll = isMainThread ? koffi.node?.poll : undefined;
  return {
    bind,
    errno: () => koffi.errno(),
    size: (value) => value,
    addressOf: (bytes) => BigInt(memmove(bytes, bytes, 0)),
    workerPrelude: () => `
      const { createRequire } = process.getBuiltinModule("node:module");
      const koffi = createRequire(${JSON.stringify(ownLocation())})("koffi");
      const [libc, types] = [koffi.load("${LIBC}"), ${JSON.stringify(TYPES)}];
      const bind = (name, parameters) => libc.func(name, "int", parameters.map((key) => types[key]));
      const errno = () => koffi.errno();
      const memmove = libc.func("memmove", "size_t", ["void *", "void *", "size_t"]);
      const addressOf = (bytes) => BigInt(memmove(bytes, bytes, 0));
    `,
    poller: poll ? (epoll) => koffiPoller(poll, epoll) : socketPollers(bind),
  };
}

function koffiPoller(poll: KoffiPoll, epoll: Epoll): Poller {
  const handle = poll(epoll.fd, { readable: true }, () => pollFromC(epoll));
  handle.unref();
  // The handle's own `close` is not a poller's.
  return { ref: () => handle.ref(), unref: () => handle.unref() };
}
