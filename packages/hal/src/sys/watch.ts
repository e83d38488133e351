import { type Context, Waker } from "@pendant/futures";
import { check } from "../errors.ts";
import { EPOLLERR, EPOLLHUP, EPOLLIN, EPOLLOUT } from "./constants.ts";
import type { Reactor } from "./reactor.ts";

/** Says when one direction of a descriptor is worth trying again. */
export class Readiness {
  private readonly waker = new Waker();
  private readonly watch: Watch;
  private readonly event: number;
  private listener: (() => boolean) | undefined = undefined;
  private isRefed = false;
  /** Whether a waiter has been told of an event, and has not acted on it yet. */
  private isWoken = false;

  constructor(watch: Watch, event: number) {
    this.watch = watch;
    this.event = event;
  }

  /**
   * Wakes the task when the descriptor next becomes ready, fails or hangs up. Call it only after a
   * call has left nothing to do, and no other wait since. The process stays alive until that wake, or `cancel`.
   * @throws {UsageError} if another task is waiting.
   */
  wait(cx: Context, reason: string): void {
    this.waker.store(cx, reason);
    this.isWoken = false;
    if (this.isRefed) return;
    this.isRefed = true;
    this.watch.setInterest(this.watch.interest | this.event);
    this.watch.reactor.ref();
  }

  cancel(): void {
    this.waker.clear();
    this.isWoken = false;
    if (!this.isRefed) return;
    this.isRefed = false;
    this.watch.reactor.unref();
  }

  /** As `cancel`, for a waiter that will not try again. A wake that it has not used is passed on. */
  abandon(): void {
    const { isWoken } = this;
    this.cancel();
    // An edge is reported only once.
    if (isWoken) this.notify();
  }

  /**
   * Has the next event that nobody is waiting for call `listener`, which must not throw. It gives
   * true to hear of the one after, once it has met EAGAIN. This does not keep the process alive.
   */
  onIdleEvent(listener: () => boolean): void {
    this.listener = listener;
    this.watch.setInterest(this.watch.interest | this.event);
  }

  /** Interest outlasts a wait, since another usually follows. An unwanted event ends it. */
  notify(): void {
    if (this.isRefed) {
      this.wake();
      this.isWoken = true;
    } else if (!this.listener?.()) this.watch.setInterest(this.watch.interest & ~this.event);
  }

  /** Ends the wait, if there is one. */
  wake(): void {
    this.waker.wake();
    this.cancel();
  }
}

/** The readiness of one non-blocking descriptor. */
export class Watch {
  readonly readable: Readiness = new Readiness(this, EPOLLIN);
  readonly writable: Readiness = new Readiness(this, EPOLLOUT);
  readonly reactor: Reactor;
  interest = 0;
  isClosed = false;
  private readonly fd: number;
  private isMuted = false;

  constructor(reactor: Reactor, fd: number, path: string) {
    this.reactor = reactor;
    this.fd = fd;
    check(reactor.add(fd, this), "watch", path);
  }

  setInterest(events: number): void {
    if (events === this.interest || this.isClosed) return;
    this.interest = events;
    if (!this.isMuted) this.reactor.setInterest(this.fd, events);
  }

  /** Stops asking for events, or starts again. Those that are true by then are reported. */
  setMuted(isMuted: boolean): void {
    this.isMuted = isMuted;
    if (!this.isClosed) this.reactor.setInterest(this.fd, isMuted ? 0 : this.interest);
  }

  notify(events: number): void {
    if (events & (EPOLLIN | EPOLLERR | EPOLLHUP)) this.readable.notify();
    if (events & (EPOLLOUT | EPOLLERR | EPOLLHUP)) this.writable.notify();
  }

  /** Wakes both directions and stops watching. Call it before closing the descriptor. */
  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.readable.wake();
    this.writable.wake();
    this.reactor.remove(this.fd);
  }
}
