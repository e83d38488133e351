import { check } from "../errors.ts";
import {
  EPOLL_CTL_ADD,
  EPOLL_CTL_DEL,
  EPOLL_CTL_MOD,
  EPOLLET,
  EPOLLIN,
  NATIVE,
} from "./constants.ts";
import { type Epoll, INTERRUPT, type Poller } from "./ffi/ffi.ts";
import type { Watch } from "./watch.ts";

/** `struct epoll_event`, in 32-bit words. */
const EVENT_WORDS = NATIVE.epollEventSize / 4;
const DATA_WORD = NATIVE.epollDataOffset / 4;

const CAPACITY = 256;

/** The system calls of a reactor. Each gives its result, or `-errno`. */
export interface EpollCalls {
  create(): number;
  eventfd(): number;
  signal(eventfd: number): void;
  control(epoll: number, operation: number, fd: number, event: Int32Array): number;
  /** Does not wait. */
  collect(epoll: number, events: Int32Array, capacity: number): number;
  signalInput(fd: number, isOn: boolean): void;
  close(fd: number): void;
  poller(epoll: Epoll): Poller;
}

/**
 * The one epoll descriptor of a thread. It is edge-triggered, so a wait costs no `epoll_ctl`, and
 * a thread that waits on it does not spin until this one has read.
 */
export class Reactor implements Epoll {
  readonly fd: number;
  readonly capacity = CAPACITY;
  readonly events: Int32Array = new Int32Array(CAPACITY * EVENT_WORDS);
  /** Whether it has shut down, which it does after its last descriptor if its poller can close. */
  isClosed = false;
  private readonly change = new Int32Array(new ArrayBuffer(EVENT_WORDS * 4));
  private readonly watches = new Map<number, Watch>();
  private readonly calls: EpollCalls;
  private readonly interruptFd: number;
  private readonly poller: Poller;
  private refs = 0;

  /** Made on behalf of the device at `path`, which its errors name. */
  constructor(calls: EpollCalls, path: string) {
    this.calls = calls;
    this.fd = check(calls.create(), "watch", path);
    this.interruptFd = calls.eventfd();
    if (this.interruptFd < 0) calls.close(this.fd);
    check(this.interruptFd, "watch", path);
    // Each write is an edge, so nothing ever needs to read it.
    this.control(EPOLL_CTL_ADD, this.interruptFd, EPOLLIN, INTERRUPT);
    this.poller = calls.poller(this);
  }

  /** Starts to tell `watch` of failures and hang-ups. Gives 0 or `-errno`. */
  add(fd: number, watch: Watch): number {
    const result = this.control(EPOLL_CTL_ADD, fd, 0);
    if (result < 0) {
      this.closeIfEmpty();
      return result;
    }
    this.watches.set(fd, watch);
    // A poller that is resting knows only the descriptors that it had.
    this.ref();
    this.unref();
    return 0;
  }

  /** Sets which other events `fd` reports. Any that is true already is reported too. */
  setInterest(fd: number, events: number): void {
    this.control(EPOLL_CTL_MOD, fd, events);
  }

  /** Stops watching `fd`, which nobody may be waiting for. */
  remove(fd: number): void {
    this.control(EPOLL_CTL_DEL, fd, 0);
    this.watches.delete(fd);
    this.closeIfEmpty();
  }

  /** Counts one more wait. The process stays alive while there are any. */
  ref(): void {
    if (this.refs++ === 0) this.poller.ref();
  }

  /** Undoes one `ref`. */
  unref(): void {
    if (--this.refs === 0) this.poller.unref();
  }

  poll(): void {
    this.dispatch(this.calls.collect(this.fd, this.events, CAPACITY));
  }

  dispatch(count: number): void {
    const events = this.events;
    for (let at = 0; at < count * EVENT_WORDS; at += EVENT_WORDS) {
      this.watches.get(events[at + DATA_WORD]!)?.notify(events[at]!);
    }
  }

  interrupt(): void {
    this.calls.signal(this.interruptFd);
  }

  signalInput(isOn: boolean): void {
    for (const fd of this.watches.keys()) this.calls.signalInput(fd, isOn);
  }

  private control(operation: number, fd: number, events: number, data = fd): number {
    this.change[0] = events | EPOLLET;
    this.change[DATA_WORD] = data;
    return this.calls.control(this.fd, operation, fd, this.change);
  }

  private closeIfEmpty(): void {
    if (this.watches.size > 0 || this.poller.close === undefined) return;
    this.isClosed = true;
    this.poller.close(() => {
      this.calls.close(this.interruptFd);
      this.calls.close(this.fd);
    });
  }
}
