import process from "node:process";
import { checkPath } from "../arguments.ts";
import { type Background, bindBackground } from "./background.ts";
import {
  AT_EACCESS,
  AT_FDCWD,
  F_GETFL,
  F_SETFL,
  F_SETOWN,
  F_SETSIG,
  FASYNC,
  NATIVE,
  O_CLOEXEC,
  O_NONBLOCK,
  PATH_MAX,
  R_OK,
  SIGURG,
  W_OK,
} from "./constants.ts";
import { chooseFfi } from "./ffi/choose.ts";
import type { Call, Ffi, Poller } from "./ffi/ffi.ts";
import { type OpenDescriptors, recordDescriptors } from "./open-descriptors.ts";
import { type EpollCalls, Reactor } from "./reactor.ts";
import { bindSockets, type SocketCalls } from "./sockets.ts";
import { Struct } from "./struct.ts";
import { Watch } from "./watch.ts";

/** The system calls that drivers are written over. Each gives its result, or `-errno`. */
export interface Sys {
  /** Always adds `O_CLOEXEC`. A pool closes what its worker leaves open. */
  open(path: string, flags: number): number;
  /** Treats a descriptor that an ioctl gave as one that `open` did. */
  adopt(fd: number): number;
  /** Call it before another thread uses `fd`, and `adopt` once that has finished. */
  lend(fd: number): number;
  close(fd: number): number;
  read(fd: number, into: Uint8Array): number;
  write(fd: number, bytes: Uint8Array): number;
  /** Passes an array by its address, and a number by value. */
  ioctl(fd: number, request: number, argument: Uint8Array | number): number;
  flock(fd: number, operation: number): number;
  /** Which of `events`, or a failure or hang-up, are true of the descriptor now. */
  poll(fd: number, events: number): number;
  /** Reads a directory, as `getdents64` does. */
  getdents(fd: number, into: Uint8Array): number;
  readlink(path: string, into: Uint8Array): number;
  /** Whether this process may read and write `path`, without opening it. */
  access(path: string): number;
  /** Makes an inotify descriptor. */
  inotify(): number;
  inotifyAdd(fd: number, path: string, events: number): number;
  /** The path with every link followed. */
  realpath(path: string): string | number;
  background(): Background;
  sockets(): SocketCalls;
  /**
   * The address of the first byte, for a struct that holds a pointer. The array must not be empty,
   * and must stay referenced until the call that uses the address has returned.
   */
  addressOf(bytes: Uint8Array): bigint;
  /** See `Ffi.workerPrelude`. */
  workerPrelude(): string;
  /**
   * Starts to watch a non-blocking descriptor.
   * @throws {DeviceError} naming `path`, if it cannot be watched.
   */
  watch(fd: number, path: string): Watch;
}

let current: Sys | undefined;

/**
 * Gives this thread's system calls, loading them the first time. A driver asks when it opens
 * `path`, and keeps the answer.
 * @throws {DeviceError} that says what to do, if this platform or runtime cannot make them.
 */
export function loadSys(path: string): Sys {
  return current ??= bindSys(chooseFfi(path));
}

/** For tests: devices that are opened before the result is disposed use `fake`. */
export function replaceSys(fake: Sys): Disposable {
  const previous = current;
  current = fake;
  return { [Symbol.dispose]: () => void (current = previous) };
}

function bindSys(ffi: Ffi): Sys {
  const { errno, size } = ffi;
  const open = ffi.bind("open", ["buffer", "i32", "u32"]);
  const close = ffi.bind("close", ["i32"]);
  const read = ffi.bind("read", ["i32", "buffer", "u64"]);
  const write = ffi.bind("write", ["i32", "buffer", "u64"]);
  const ioctlByAddress = ffi.bind("ioctl", ["i32", "u32", "buffer"]);
  const ioctlByValue = ffi.bind("ioctl", ["i32", "u32", "u64"]);
  const flock = ffi.bind("flock", ["i32", "i32"]);
  const poll = ffi.bind("poll", ["buffer", "u64", "i32"]);
  const readlink = ffi.bind("readlink", ["buffer", "buffer", "u64"]);
  const realpath = ffi.bind("realpath", ["buffer", "buffer"], "u64");
  const faccessat = ffi.bind("faccessat", ["i32", "buffer", "i32", "i32"]);
  const inotify = ffi.bind("inotify_init1", ["i32"]);
  const inotifyAdd = ffi.bind("inotify_add_watch", ["i32", "buffer", "u32"]);
  // glibc and musl name this call differently.
  const syscall = ffi.bind("syscall", ["u64", "u64", "buffer", "u64"]);
  const orErrno = (result: number): number => result < 0 ? -errno() : result;
  const opened = recordDescriptors(ffi);
  const epoll = bindEpoll(ffi, opened, close, orErrno);
  let reactor: Reactor | undefined;
  let background: Background | undefined;
  let sockets: SocketCalls | undefined;
  const sys: Sys = {
    open: (path, flags) => opened.add(orErrno(open(cString(path), flags | O_CLOEXEC, 0))),
    adopt: opened.add,
    lend: opened.remove,
    close: (fd) => orErrno(close(opened.remove(fd))),
    read: (fd, into) => orErrno(read(fd, into, size(into.length))),
    write: (fd, bytes) => orErrno(write(fd, bytes, size(bytes.length))),
    ioctl: (fd, request, argument) =>
      orErrno(
        typeof argument === "number"
          ? ioctlByValue(fd, request, size(argument))
          : ioctlByAddress(fd, request, argument),
      ),
    flock: (fd, operation) => orErrno(flock(fd, operation)),
    poll(fd, events): number {
      const pollfd = new Int32Array([fd, events]);
      const result = orErrno(poll(pollfd, size(1), 0));
      return result < 0 ? result : pollfd[1]! >>> 16;
    },
    getdents: (fd, into) =>
      orErrno(syscall(size(NATIVE.getdents64), size(fd), into, size(into.length))),
    readlink: (path, into) => orErrno(readlink(cString(path), into, size(into.length))),
    access: (path) => orErrno(faccessat(AT_FDCWD, cString(path), R_OK | W_OK, AT_EACCESS)),
    inotify: () => opened.add(orErrno(inotify(O_CLOEXEC | O_NONBLOCK))),
    inotifyAdd: (fd, path, events) => orErrno(inotifyAdd(fd, cString(path), events)),
    realpath(path): string | number {
      const resolved = new Struct(PATH_MAX);
      const address = realpath(cString(path), resolved.bytes);
      return address ? resolved.text(0, PATH_MAX) : -errno();
    },
    background: () => background ??= bindBackground(ffi, sys),
    sockets: () => sockets ??= bindSockets(ffi, sys, orErrno),
    addressOf: ffi.addressOf,
    workerPrelude: ffi.workerPrelude,
    watch(fd, path): Watch {
      if (reactor === undefined || reactor.isClosed) reactor = new Reactor(epoll, path);
      return new Watch(reactor, fd, path);
    },
  };
  return sys;
}

function bindEpoll(
  ffi: Ffi,
  opened: OpenDescriptors,
  close: Call,
  orErrno: (result: number) => number,
): EpollCalls {
  const create = ffi.bind("epoll_create1", ["i32"]);
  const eventfd = ffi.bind("eventfd", ["u32", "i32"]);
  const signal = ffi.bind("eventfd_write", ["i32", "u64"]);
  const control = ffi.bind("epoll_ctl", ["i32", "i32", "i32", "buffer"]);
  const wait = ffi.bind("epoll_wait", ["i32", "buffer", "i32", "i32"]);
  const fcntl = ffi.bind("fcntl", ["i32", "i32", "i32"]);
  return {
    create: () => opened.add(orErrno(create(O_CLOEXEC))),
    eventfd: () => opened.add(orErrno(eventfd(0, O_CLOEXEC | O_NONBLOCK))),
    signal: (fd) => signal(fd, ffi.size(1)),
    control: (epoll, operation, fd, event) => orErrno(control(epoll, operation, fd, event)),
    collect: (epoll, events, capacity) => wait(epoll, events, capacity, 0),
    signalInput(fd, isOn): void {
      fcntl(fd, F_SETSIG, SIGURG);
      fcntl(fd, F_SETOWN, process.pid);
      fcntl(fd, F_SETFL, fcntl(fd, F_GETFL, 0) & ~FASYNC | (isOn ? FASYNC : 0));
    },
    close: (fd) => close(opened.remove(fd)),
    poller(epoll): Poller {
      if (ffi.pollsOnThread) opened.remove(epoll.fd);
      return ffi.poller(epoll);
    },
  };
}

function cString(path: string): Uint8Array {
  return new TextEncoder().encode(`${checkPath(path)}\0`);
}
