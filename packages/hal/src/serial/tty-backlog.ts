import { ERRNO } from "../sys/errno.ts";
import { type Job, makeCalls } from "../sys/file-calls.ts";
import { Struct } from "../sys/struct.ts";
import { FLAG, REQUEST } from "./abi.ts";
import type { Exchange } from "../sys/driver-queue.ts";
import { byteTime, type SerialSettings } from "./settings.ts";
import type { TtyFile } from "./tty-file.ts";
import { ioctl } from "./tty-setup.ts";

/** The largest transmit buffer of a chip that can say when it is empty. */
const MAX_FIFO = 4096;
/** What is allowed for the buffer of one that cannot. */
const ASSUMED_FIFO = 1024;
/** A USB adapter reports its status about this late. */
const STATUS_LAG_MS = 20;
/** A chip may be this much slower than the rate that it was given. */
const SLOWNESS = 1.03;
/** How long one `tcdrain` may hold up the port's other calls. A chip answers in 1 to 3 ms. */
const DRAIN_MS = 10;

/** Works out how much of a port's output has not left, which no driver says in full. */
export class Backlog {
  /** See `OutputQueue.isFinishing`. */
  isFinishing = false;
  private readonly tty: TtyFile;
  private writes = 0;
  /** What has been written since the hardware was last known to be empty. */
  private written = 0;
  /** When all of that will have left, if nothing holds it up. */
  private wireFreeAt = 0;
  /** When the driver's own queue was first seen empty, since the last write or stop. */
  private handedOverAt: number | undefined = undefined;
  /** What the hardware has said of itself since the last write. */
  private transmitter: "unasked" | "busy" | "silent" | "on its last byte" = "unasked";
  private hasStatus = true;
  private isCtsLow = false;
  private isAsking = false;

  constructor(tty: TtyFile) {
    this.tty = tty;
  }

  /** The kernel does not report an XOFF, and not every driver reports CTS. */
  isFlowStopped(settings: SerialSettings): boolean {
    if (settings.flowControl !== "hardware") return false;
    this.ask(settings);
    return this.isCtsLow;
  }

  noteWritten(count: number, settings: SerialSettings): void {
    this.writes++;
    this.written += count;
    const ms = count * byteTime(settings) * SLOWNESS;
    this.wireFreeAt = Math.max(this.wireFreeAt, performance.now()) + ms;
    this.handedOverAt = undefined;
    this.transmitter = "unasked";
  }

  /** How many bytes have not left, given the driver's count of its own queue. */
  count(inDriver: number, settings: SerialSettings): number {
    this.isFinishing = false;
    // cdc-acm counts each buffer in flight as full.
    if (inDriver > 0) return this.tty.driver.line === "uart" ? inDriver : this.atMost(inDriver);
    if (this.tty.driver.line !== "uart") return this.written = 0;
    if (this.written > 0) this.ask(settings);
    const isStopped = settings.flowControl === "hardware" && this.isCtsLow;
    this.isFinishing = !isStopped && this.written > 0;
    if (this.written === 0) return 0;
    const now = performance.now();
    if (this.handedOverAt === undefined || isStopped) this.handedOverAt = now;
    const msLeft = this.emptyAt(this.handedOverAt, settings) - now;
    if (msLeft <= 0 && this.transmitter !== "unasked") return this.written = 0;
    return this.atMost(Math.max(1, Math.round(msLeft / byteTime(settings))));
  }

  private atMost(count: number): number {
    return Math.min(count, this.written || count);
  }

  /** An estimate. Some hardware never says that it is empty, so it gets only the time it needs. */
  private emptyAt(handedOverAt: number, settings: SerialSettings): number {
    const timeFor = (fifo: number): number =>
      handedOverAt + Math.min(this.written, fifo) * byteTime(settings) * SLOWNESS;
    if (this.transmitter === "busy") return timeFor(MAX_FIFO) + STATUS_LAG_MS;
    if (settings.flowControl !== "none") return timeFor(ASSUMED_FIFO);
    // The last byte cannot have begun before it was handed over.
    return Math.max(timeFor(1), Math.min(timeFor(ASSUMED_FIFO), this.wireFreeAt));
  }

  /** Brings the state of the line up to date: now, or soon if that takes a round trip. */
  private ask(settings: SerialSettings): void {
    if (this.isAsking) return;
    const { tty, writes } = this;
    const [queued, status, lines] = [new Struct(), new Struct(), new Struct()];
    const needsCts = settings.flowControl === "hardware";
    const isOptional = { isOptional: true };
    const drains = tty.driver.drainsChip && this.transmitter !== "on its last byte" &&
      this.written > 0 && tty.sys.background().canInterrupt();
    const calls = [
      ioctl(REQUEST.TIOCOUTQ, queued, isOptional),
      // With any argument but 0, that is `tcdrain`.
      drains
        ? ioctl(REQUEST.TCSBRK, 1, isOptional)
        : ioctl(REQUEST.TIOCSERGETLSR, status, isOptional),
      ...needsCts ? [ioctl(REQUEST.TIOCMGET, lines)] : [],
    ];
    const note = ([, statusResult, linesResult]: number[]): void => {
      this.isAsking = false;
      this.hasStatus &&= statusResult !== -ERRNO.ENOTTY;
      this.isCtsLow = linesResult === 0 && (lines.u32() & FLAG.TIOCM_CTS) === 0;
      if (writes !== this.writes || queued.u32() > 0) return;
      if (drains) return this.noteDrain(statusResult);
      if (this.transmitter === "on its last byte") return;
      this.transmitter = statusResult === 0 ? "busy" : "silent";
      if (status.u32() & FLAG.TIOCSER_TEMT) this.written = 0;
    };
    const mayWait = tty.driver.isRemote && (drains || this.hasStatus || !tty.queue.isIdle) ||
      needsCts && !tty.hasLinesAtHand;
    if (!mayWait) return note(makeCalls(tty.sys, tty.fd, calls));
    this.isAsking = true;
    tty.queue.run(function* (): Exchange<void> {
      let results: number[] = [];
      try {
        const job = tty.call(...calls);
        results = yield drains ? cutShort(job, DRAIN_MS) : job;
        // The next flush will ask again, and must not be late by the start of a thread.
        if (results[1] === 0) tty.keepThreadReady();
      } finally {
        note(results);
      }
    }());
  }

  /** The chip counts only its queue, so one byte may still be on the wire when that is empty. */
  private noteDrain(result: number): void {
    this.transmitter = result === -ERRNO.EINTR ? "busy" : "silent";
    if (result !== 0) return;
    this.transmitter = "on its last byte";
    this.written = Math.min(this.written, 1);
    this.handedOverAt = this.wireFreeAt = performance.now();
  }
}

/** Has `job` interrupted once it has run for `ms`. */
function cutShort(job: Job, ms: number): Job {
  let deadline = performance.now() + ms;
  return {
    get isWaitingForThread() {
      return job.isWaitingForThread;
    },
    interrupt: () => job.interrupt(),
    finish(): number[] | undefined {
      const results = job.finish();
      if (job.isWaitingForThread) deadline = performance.now() + ms;
      else if (results === undefined && performance.now() >= deadline) job.interrupt();
      return results;
    },
  };
}
