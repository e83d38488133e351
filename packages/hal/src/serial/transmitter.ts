import { type Context, FutureList, PENDING, type Poll, Timer, Waker } from "@pendant/futures";
import type { Sink } from "@pendant/streams";
import { DeviceError } from "../errors.ts";
import type { OutputQueue } from "./uart.ts";

/** A USB device may be far faster than its baud rate says, and a stalled one may be unplugged. */
const MAX_CHECK_MS = 50;
/** A USB driver's queue goes down in steps of up to this many bytes. */
const LARGEST_STEP = 512;
/** How often a closing port looks at whether its output is moving. */
const STALL_CHECK_MS = 100;

/** How long a close waits for output that has stopped moving, unless the caller says. */
export const DEFAULT_CLOSE_TIMEOUT = 2000;

/** The sink of a port. It adds draining, pausing, and a close that cannot hang. */
export class Transmitter implements Sink {
  /** Resolved whenever it takes bytes, or is aborted. */
  readonly waiters: FutureList = new FutureList();
  private readonly output: OutputQueue;
  private readonly limit: number;
  private readonly waker = new Waker();
  private isPaused = false;
  /** How many of the next bytes have been discarded. */
  private skipped = 0;
  /** Set once the port is closing: how many bytes its writer still holds. */
  private unsent: (() => number) | undefined = undefined;
  private check: Timer | undefined = undefined;
  private checkMs = 0;
  private stall: Timer | undefined = undefined;
  private lastQueued = 0;
  /** When the output was last seen to move, and when flow control was last seen to allow it. */
  private movedAt = 0;
  private allowedAt = 0;

  constructor(output: OutputQueue, closeTimeout: number) {
    this.output = output;
    this.limit = closeTimeout;
  }

  /** Whether it is not paused, and everything that it has taken has left. */
  get isIdle(): boolean {
    return !this.isPaused && this.output.queued() === 0;
  }

  /** Undefined until the whole port is closing: a close of only its writer has no such limit. */
  get closeTimeout(): number | undefined {
    return this.unsent === undefined ? undefined : this.limit;
  }

  backlog(): number {
    try {
      return this.output.queued();
    } catch {
      // It is unplugged, which the write or flush that is waiting reports.
      return 0;
    }
  }

  /** Holds back writes and flushes, or lets them go on. */
  setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    this.waker.wake();
  }

  /** Throws away the next `count` bytes that it is given. */
  skip(count: number): void {
    this.skipped = count;
    this.output.cancelWrite?.();
    this.waker.wake();
  }

  /** Throws away what it has taken and has not left. */
  purge(): void {
    this.output.purgeOutput?.();
    this.waker.wake();
  }

  /** From now on, fails if the output stands still for too long. */
  beginClosing(unsent: () => number): void {
    this.unsent = unsent;
    this.output.beginClosing?.();
    this.waker.wake();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const skipped = Math.min(this.skipped, bytes.length);
    const count = skipped || (this.isPaused ? PENDING : this.output.pollWrite(cx, bytes));
    if (count === PENDING) return this.wait(cx);
    this.skipped -= skipped;
    this.stopTimers();
    if (!this.waiters.isEmpty) this.waiters.resolveAll();
    return count;
  }

  // The kernel has no event for an empty queue: its own tcdrain polls too, and cannot be cancelled.
  pollFlush(cx: Context): Poll<void> {
    if (this.isPaused) return this.wait(cx);
    const queued = this.output.queued();
    if (queued === 0) return this.stopTimers();
    this.check?.cancel();
    // Growing slowly keeps the end of a drain prompt, and a stalled one cheap.
    this.checkMs = this.checkMs * 1.25 || 0.5;
    const soonest = this.output.mayOutrunRate ? 0 : queued * this.output.byteTime;
    const ms = Math.min(Math.max(soonest, this.checkMs), MAX_CHECK_MS);
    this.check = Timer.after(cx.clock, ms);
    this.check.expired(cx, "output to drain");
    return this.wait(cx);
  }

  cancelFlush(): void {
    this.stopTimers();
  }

  abortWrite(): void {
    this.stopTimers();
    this.output.discardOutput();
    this.waiters.resolveAll();
  }

  private wait(cx: Context): typeof PENDING {
    this.waker.store(cx, "a serial port to send");
    if (this.unsent === undefined || this.isPaused) return PENDING;
    if (this.stall?.expired(cx, "output to move") === false) return PENDING;
    const { path, byteTime, isFlowStopped, largestStep = LARGEST_STEP } = this.output;
    const queued = this.output.queued();
    // The last bytes may have left since a flush looked, which its own timer will find.
    if (queued === 0 && this.check !== undefined) return PENDING;
    const now = cx.clock.now();
    if (this.stall === undefined || queued !== this.lastQueued) this.movedAt = this.allowedAt = now;
    if (!isFlowStopped) this.allowedAt = now;
    this.lastQueued = queued;
    // On a slow line that is free to send, one step of the queue can take longer than the limit.
    const stepEndsAt = this.movedAt + Math.min(queued, largestStep) * byteTime;
    const stalledAt = isFlowStopped ? Math.min(stepEndsAt, this.allowedAt) : stepEndsAt;
    const deadline = this.output.isFinishing ? Infinity : stalledAt + this.limit;
    if (now >= deadline) {
      const reason = `the other end has taken nothing for ${this.limit} ms, so ` +
        `${this.unsent() + queued} bytes were not sent. Check its flow control, or raise ` +
        "closeTimeout. The port is closed now.";
      throw new DeviceError({ kind: "timeout", operation: "finish writing to", path, reason });
    }
    this.stall = Timer.at(cx.clock, Math.min(deadline, now + STALL_CHECK_MS));
    return this.wait(cx);
  }

  private stopTimers(): void {
    this.waker.clear();
    this.check?.cancel();
    this.stall?.cancel();
    this.check = this.stall = undefined;
    this.checkMs = 0;
  }
}
