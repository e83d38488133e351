import { O_CLOEXEC, O_NONBLOCK } from "./constants.ts";
import type { Ffi } from "./ffi/ffi.ts";
import type { Sys } from "./sys.ts";

/** The calls for sockets that no runtime can open itself. Each gives its result, or `-errno`. */
export interface SocketCalls {
  /** Makes a non-blocking socket, which is as a file that `Sys.open` gave. */
  socket(family: number, type: number, protocol: number): number;
  bind(fd: number, address: Uint8Array): number;
  connect(fd: number, address: Uint8Array): number;
  setOption(fd: number, level: number, name: number, value: Uint8Array): number;
  getOption(fd: number, level: number, name: number, into: Uint8Array): number;
  /** This and the next take a `Sys.addressOf`, which Node passes faster than an array. */
  send(fd: number, bytes: bigint, length: number): number;
  /** Fills in up to `count` of `struct mmsghdr`. */
  receiveMany(fd: number, messages: bigint, count: number): number;
}

export function bindSockets(ffi: Ffi, sys: Sys, orErrno: (result: number) => number): SocketCalls {
  const socket = ffi.bind("socket", ["i32", "i32", "i32"]);
  const bind = ffi.bind("bind", ["i32", "buffer", "u32"]);
  const connect = ffi.bind("connect", ["i32", "buffer", "u32"]);
  const setOption = ffi.bind("setsockopt", ["i32", "i32", "i32", "buffer", "u32"]);
  const getOption = ffi.bind("getsockopt", ["i32", "i32", "i32", "buffer", "buffer"]);
  const receiveMany = ffi.bind("recvmmsg", ["i32", "u64", "u32", "i32", "u64"]);
  const send = ffi.bind("write", ["i32", "u64", "u32"]);
  const noTimeout = ffi.size(0);
  return {
    socket: (family, type, protocol) =>
      sys.adopt(orErrno(socket(family, type | O_NONBLOCK | O_CLOEXEC, protocol))),
    bind: (fd, address) => orErrno(bind(fd, address, address.length)),
    connect: (fd, address) => orErrno(connect(fd, address, address.length)),
    setOption: (fd, level, name, value) => orErrno(setOption(fd, level, name, value, value.length)),
    getOption: (fd, level, name, into) =>
      orErrno(getOption(fd, level, name, into, Uint32Array.of(into.length))),
    send: (fd, bytes, length) => orErrno(send(fd, bytes, length)),
    receiveMany: (fd, messages, count) => orErrno(receiveMany(fd, messages, count, 0, noTimeout)),
  };
}
