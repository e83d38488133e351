import process from "node:process";
import { check } from "../errors.ts";
import { O_CLOEXEC, O_NONBLOCK } from "./constants.ts";
import type { Bell, Call, Epoll, Ffi } from "./ffi/ffi.ts";

// From linux/eventpoll.h.
export const EPOLLIN = 0x1;
export const EPOLLOUT = 0x4;
export const EPOLLERR = 0x8;
export const EPOLLHUP = 0x10;
export const EPOLLET = 1 << 31;
export const EPOLL_CTL_ADD = 1;
export const EPOLL_CTL_DEL = 2;
export const EPOLL_CTL_MOD = 3;

/** `struct epoll_event` in 32-bit words. It is packed on x86_64 alone. */
export const EVENT_WORDS: number = process.arch === "x64" ? 3 : 4;
export const DATA_WORD: number = EVENT_WORDS - 2;

const CAPACITY = 256;

/** Takes the events of one descriptor. */
export interface Listener {
  notify(events: number): void;
}

/**
 * The one epoll descriptor of this thread. It is edge-triggered, so a wait costs no `epoll_ctl`,
 * and a thread that waits on it does not spin until this one has read.
 */
export class Reactor implements Epoll {
  readonly fd: number;
  readonly capacity = CAPACITY;
  readonly events: Int32Array = new Int32Array(CAPACITY * EVENT_WORDS);
  private readonly change = new Int32Array(new ArrayBuffer(EVENT_WORDS * 4));
  private readonly listeners = new Map<number, Listener>();
  private readonly ffi: Ffi;
  private readonly epollCtl: Call;
  private readonly epollWait: Call;
  private readonly signal: Call;
  private readonly interruptFd: number;
  private bell: Bell | undefined = undefined;
  private holds = 0;

  /** Made on behalf of the device at `path`, which its errors name. */
  constructor(ffi: Ffi, path: string) {
    this.ffi = ffi;
    this.epollCtl = ffi.bind("epoll_ctl", ["int", "int", "int", "buffer"]);
    this.epollWait = ffi.bind("epoll_wait", ["int", "buffer", "int", "int"]);
    this.signal = ffi.bind("eventfd_write", ["int", "size"]);
    const close = ffi.bind("close", ["int"]);
    const create = ffi.bind("epoll_create1", ["int"]);
    const eventfd = ffi.bind("eventfd", ["unsigned", "int"]);
    this.fd = check(this.orErrno(create(O_CLOEXEC)), "watch", path);
    this.interruptFd = this.orErrno(eventfd(0, O_CLOEXEC | O_NONBLOCK));
    if (this.interruptFd < 0) close(this.fd);
    check(this.interruptFd, "watch", path);
    // Each write is an edge, so nothing ever needs to read it.
    this.control(EPOLL_CTL_ADD, this.interruptFd, EPOLLIN);
  }

  /** Starts to tell `listener` of failures and hang-ups. Gives 0 or `-errno`. */
  add(fd: number, listener: Listener): number {
    const result = this.control(EPOLL_CTL_ADD, fd, 0);
    if (result === 0) this.listeners.set(fd, listener);
    return result;
  }

  /** Sets which other events `fd` reports. Any that is true already is reported too. */
  setInterest(fd: number, events: number): void {
    this.control(EPOLL_CTL_MOD, fd, events);
  }

  remove(fd: number): void {
    this.control(EPOLL_CTL_DEL, fd, 0);
    this.listeners.delete(fd);
  }

  /** Counts one more wait. Events come, and the process stays alive, while there are any. */
  hold(): void {
    if (this.holds++ === 0) (this.bell ??= this.ffi.bell(this)).hold();
  }

  release(): void {
    if (--this.holds === 0) this.bell!.release();
  }

  turn(): void {
    this.dispatch(this.epollWait(this.fd, this.events, CAPACITY, 0));
  }

  dispatch(count: number): void {
    const events = this.events;
    for (let at = 0; at < count * EVENT_WORDS; at += EVENT_WORDS) {
      this.listeners.get(events[at + DATA_WORD]!)?.notify(events[at]!);
    }
  }

  interrupt(): void {
    this.signal(this.interruptFd, this.ffi.size(1));
  }

  private control(operation: number, fd: number, events: number): number {
    this.change[0] = events | EPOLLET;
    this.change[DATA_WORD] = fd;
    return this.orErrno(this.epollCtl(this.fd, operation, fd, this.change));
  }

  private orErrno(result: number): number {
    return result < 0 ? -this.ffi.errno() : result;
  }
}
