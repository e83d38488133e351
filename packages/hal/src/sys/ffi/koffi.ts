import process from "node:process";
import {
  type Bell,
  type Call,
  type Epoll,
  type Ffi,
  LIBC,
  type Parameter,
  turnFromC,
} from "./ffi.ts";
import { socketBells } from "./socket-bell.ts";

interface PollHandle {
  ref(): void;
  unref(): void;
}

/** The part of koffi that is used. */
export interface Koffi {
  load(path: string): { func(name: string, result: string, parameters: string[]): Call };
  errno(): number;
  address(bytes: Uint8Array): bigint;
  node: { poll(fd: number, events: { readable: true }, callback: () => void): PollHandle };
}

const TYPES: Record<Parameter, string> = {
  int: "int",
  unsigned: "unsigned int",
  size: "size_t",
  buffer: "void *",
};

/** Calls C through koffi, for a Node without `node:ffi`. */
export function koffiFfi(koffi: Koffi): Ffi {
  const libc = koffi.load(LIBC);
  const { isMainThread } = process.getBuiltinModule("node:worker_threads");
  const bind: Ffi["bind"] = (name, parameters, result = "int") =>
    libc.func(name, TYPES[result], parameters.map((type) => TYPES[type]));
  return {
    bind,
    errno: () => koffi.errno(),
    size: (value) => value,
    addressOf: (bytes) => koffi.address(bytes),
    bell: isMainThread ? (epoll) => pollBell(koffi, epoll) : socketBells(bind),
  };
}

function pollBell(koffi: Koffi, epoll: Epoll): Bell {
  const handle = koffi.node.poll(epoll.fd, { readable: true }, () => turnFromC(epoll));
  handle.unref();
  return { hold: () => handle.ref(), release: () => handle.unref() };
}
