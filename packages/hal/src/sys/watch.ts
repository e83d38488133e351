import { type Context, Waker } from "@pendant/futures";
import { check } from "../errors.ts";
import { EPOLLERR, EPOLLHUP, EPOLLIN, EPOLLOUT } from "./constants.ts";
import type { Listener, Reactor } from "./reactor.ts";

/** Says when one direction of a descriptor is worth trying again. */
export interface Readiness {
  /**
   * Wakes the task when the descriptor next becomes ready, fails or hangs up. Call it only just
   * after the system call gave EAGAIN. The process stays alive until that wake, or `cancel`.
   * @throws {UsageError} if another task is waiting.
   */
  wait(cx: Context, reason: string): void;
  /** Withdraws the wait, if there is one. */
  cancel(): void;
  /** As `cancel`, for a waiter that will not try again. A wake it was given counts as unawaited. */
  giveUp(): void;
  /**
   * Has the next event that nobody is waiting for call `listener`, which must not throw. It gives
   * true to hear of the one after, once it has met EAGAIN. This does not keep the process alive.
   */
  onUnawaited(listener: () => boolean): void;
}

/** The readiness of one non-blocking descriptor. */
export interface Watch {
  readonly readable: Readiness;
  readonly writable: Readiness;
  /** Wakes both directions and stops watching. Call it before closing the descriptor. */
  close(): void;
}

class Direction implements Readiness {
  private readonly waker = new Waker();
  private readonly watch: EpollWatch;
  private readonly event: number;
  private listener: (() => boolean) | undefined = undefined;
  private isHeld = false;
  /** Whether a waiter has been told of an event, and has not acted on it yet. */
  private isWoken = false;

  constructor(watch: EpollWatch, event: number) {
    this.watch = watch;
    this.event = event;
  }

  wait(cx: Context, reason: string): void {
    this.waker.store(cx, reason);
    this.isWoken = false;
    if (this.isHeld) return;
    this.isHeld = true;
    this.watch.setInterest(this.watch.interest | this.event);
    this.watch.reactor.hold();
  }

  cancel(): void {
    this.waker.clear();
    this.isWoken = false;
    if (!this.isHeld) return;
    this.isHeld = false;
    this.watch.reactor.release();
  }

  giveUp(): void {
    const { isWoken } = this;
    this.cancel();
    // An edge is reported only once.
    if (isWoken) this.notify();
  }

  onUnawaited(listener: () => boolean): void {
    this.listener = listener;
    this.watch.setInterest(this.watch.interest | this.event);
  }

  /** Interest outlasts a wait, since another usually follows. An unwanted event ends it. */
  notify(): void {
    if (this.isHeld) {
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

/** A descriptor's place in the reactor. */
export class EpollWatch implements Watch, Listener {
  readonly readable: Direction = new Direction(this, EPOLLIN);
  readonly writable: Direction = new Direction(this, EPOLLOUT);
  readonly reactor: Reactor;
  interest = 0;
  private readonly fd: number;
  private isClosed = false;

  constructor(reactor: Reactor, fd: number, path: string) {
    this.reactor = reactor;
    this.fd = fd;
    check(reactor.add(fd, this), "watch", path);
  }

  setInterest(events: number): void {
    if (events === this.interest || this.isClosed) return;
    this.interest = events;
    this.reactor.setInterest(this.fd, events);
  }

  notify(events: number): void {
    if (events & (EPOLLIN | EPOLLERR | EPOLLHUP)) this.readable.notify();
    if (events & (EPOLLOUT | EPOLLERR | EPOLLHUP)) this.writable.notify();
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.readable.wake();
    this.writable.wake();
    this.reactor.remove(this.fd);
  }
}
