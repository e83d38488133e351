import { ERRNO } from "../sys/errno.ts";
import { makeCalls } from "../sys/file-calls.ts";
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
  private transmitter: "unasked" | "busy" | "silent" = "unasked";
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
    const calls = [
      ioctl(REQUEST.TIOCOUTQ, queued, isOptional),
      ioctl(REQUEST.TIOCSERGETLSR, status, isOptional),
      ...needsCts ? [ioctl(REQUEST.TIOCMGET, lines)] : [],
    ];
    const note = ([, statusResult, linesResult]: number[]): void => {
      this.isAsking = false;
      this.hasStatus &&= statusResult !== -ERRNO.ENOTTY;
      this.isCtsLow = linesResult === 0 && (lines.u32() & FLAG.TIOCM_CTS) === 0;
      if (writes !== this.writes || queued.u32() > 0) return;
      this.transmitter = statusResult === 0 ? "busy" : "silent";
      if (status.u32() & FLAG.TIOCSER_TEMT) this.written = 0;
    };
    const mayWait = tty.driver.isRemote && (this.hasStatus || !tty.queue.isIdle) ||
      needsCts && !tty.hasLinesAtHand;
    if (!mayWait) return note(makeCalls(tty.sys, tty.fd, calls));
    this.isAsking = true;
    tty.queue.run(function* (): Exchange<void> {
      let results: number[] = [];
      try {
        results = yield tty.call(...calls);
        // The next flush will ask again, and must not be late by the start of a thread.
        if (results[1] === 0) tty.keepThreadReady();
      } finally {
        note(results);
      }
    }());
  }
}
