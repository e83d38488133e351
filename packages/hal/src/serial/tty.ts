import { type Context, PENDING, type Poll, ready, sleep } from "@pendant/futures";
import { check, closedError, type ErrnoTable, HUNG_UP } from "../errors.ts";
import type { Steps } from "../steps.ts";
import { openDevice } from "../sys/device-file.ts";
import { Struct } from "../sys/struct.ts";
import { FLAG, REQUEST, SERIAL_ICOUNTER } from "./abi.ts";
import { Descriptor } from "./descriptor.ts";
import { byteTime, changed, type SerialSettings } from "./settings.ts";
import { toTermios } from "./termios.ts";
import { apply, lock, type LockedTty, OPEN_ERRORS, unlock } from "./tty-setup.ts";
import type { LineErrors, OutputSignals, SignalSample, Uart } from "./uart.ts";

const SAMPLE_MS = 10;
const MAX_CLOSE_CHECK_MS = 100;
/** The largest transmit buffer of a UART or a USB adapter. */
const MAX_FIFO = 4096;
/** A USB adapter reports its status about this late. */
const STATUS_LAG_MS = 20;

const UNSUPPORTED = [
  "unsupported",
  "its driver has no such thing. Pseudo-terminals and some USB devices have not.",
] as const;
const CONTROL: ErrnoTable = { ...HUNG_UP, ENOTTY: UNSUPPORTED, EINVAL: UNSUPPORTED };

/** A Linux serial port. */
export class Tty extends Descriptor implements Uart {
  settings: SerialSettings;
  private readonly tty: LockedTty;
  /** The driver counts from when it was loaded. */
  private readonly countsAtOpen = new Struct(SERIAL_ICOUNTER.sizeof);
  private isClosed = false;
  private isBreaking = false;
  /** The most that the hardware can hold: what it has been given since it was last empty. */
  private inHardware = 0;
  /** When the driver's own queue was first seen empty, since the last write. */
  private handedOverAt: number | undefined = undefined;

  /** Opens, locks and sets up a port. If this throws, nothing is left open. */
  static open(path: string, settings: SerialSettings, isExclusive: boolean): Tty {
    return openDevice(path, OPEN_ERRORS, (file) => {
      const tty = lock(file, isExclusive);
      try {
        apply(tty, settings);
        return new Tty(tty, settings);
      } catch (error) {
        unlock(tty);
        throw error;
      }
    });
  }

  private constructor(tty: LockedTty, settings: SerialSettings) {
    super(tty);
    this.tty = tty;
    this.settings = settings;
    this.sys.ioctl(this.fd, REQUEST.TIOCGICOUNT, this.countsAtOpen.bytes);
    this.startReadingAhead();
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  /** The kernel does not report an XOFF, and not every driver reports CTS. */
  get isFlowStopped(): boolean {
    return this.settings.flowControl === "hardware" && this.isLow(REQUEST.TIOCMGET, FLAG.TIOCM_CTS);
  }

  *configure(changes: Partial<SerialSettings>): Steps<void> {
    yield ready();
    const settings = changed(this.settings, changes);
    apply(this.tty, settings, this.settings);
    this.settings = settings;
  }

  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const count = super.pollWrite(cx, bytes);
    if (count === PENDING) return count;
    this.inHardware = Math.min(this.inHardware + count, MAX_FIFO);
    this.handedOverAt = undefined;
    return count;
  }

  queued(): number {
    if (this.tty.isPty) return 0;
    const result = this.query(REQUEST.TIOCOUTQ);
    if (result < 0) throw this.failure(result, "flush");
    return result || this.queuedInHardware();
  }

  override discardOutput(): void {
    super.discardOutput();
    if (this.settings.flowControl !== "hardware" || this.tty.isPty) return;
    // What is in the UART itself cannot be dropped, and a close would wait 30 s for CTS to send it.
    const unchecked = toTermios({ ...this.settings, flowControl: "none" });
    this.sys.ioctl(this.fd, REQUEST.TCSETS2, unchecked.bytes);
  }

  setSignals({ dtr, rts }: Partial<OutputSignals>): void {
    for (const [level, request] of [[true, REQUEST.TIOCMBIS], [false, REQUEST.TIOCMBIC]] as const) {
      const lines = (dtr === level ? FLAG.TIOCM_DTR : 0) | (rts === level ? FLAG.TIOCM_RTS : 0);
      if (lines !== 0) {
        this.control("set the modem lines of", request, new Struct().setU32(0, lines));
      }
    }
  }

  getSignals(): SignalSample {
    const lines = this.control("read the modem lines of", REQUEST.TIOCMGET, new Struct()).u32();
    const levels = {
      dtr: (lines & FLAG.TIOCM_DTR) !== 0,
      rts: (lines & FLAG.TIOCM_RTS) !== 0,
      cts: (lines & FLAG.TIOCM_CTS) !== 0,
      dsr: (lines & FLAG.TIOCM_DSR) !== 0,
      dcd: (lines & FLAG.TIOCM_CD) !== 0,
      ri: (lines & FLAG.TIOCM_RI) !== 0,
    };
    return { levels, counts: { cts: 0, dsr: 0, dcd: 0, ri: 0 } };
  }

  *nextSignals(last: SignalSample | undefined): Steps<SignalSample> {
    if (last !== undefined) yield sleep(SAMPLE_MS);
    if (this.isClosed) throw closedError("read the modem lines of", this.path);
    return this.getSignals();
  }

  *startBreak(): Steps<void> {
    yield ready();
    this.setBreak(true);
  }

  endBreak(): undefined {
    if (this.isBreaking) this.setBreak(false);
  }

  private setBreak(isOn: boolean): void {
    this.control("send a break on", isOn ? REQUEST.TIOCSBRK : REQUEST.TIOCCBRK, new Struct());
    this.isBreaking = isOn;
  }

  lineErrors(): LineErrors {
    const counts = new Struct(SERIAL_ICOUNTER.sizeof);
    this.control("count the line errors of", REQUEST.TIOCGICOUNT, counts);
    const since = (offset: number): number =>
      counts.u32(offset) - this.countsAtOpen.u32(offset) >>> 0;
    return {
      framing: since(SERIAL_ICOUNTER.frame),
      parity: since(SERIAL_ICOUNTER.parity),
      overrun: since(SERIAL_ICOUNTER.overrun) + since(SERIAL_ICOUNTER.buf_overrun),
      breaks: since(SERIAL_ICOUNTER.brk),
    };
  }

  closeRead(): void | Promise<void> {
    this.isClosed = true;
    this.stopWatching();
    if (this.isBreaking) this.sys.ioctl(this.fd, REQUEST.TIOCCBRK, 0);
    unlock(this.tty);
    if (this.tty.isPty) this.sys.close(this.fd);
    else return whenClosed(this.sys.closeInBackground(this.fd));
  }

  /** An estimate. Some hardware never says that it is empty, so it gets only the time it needs. */
  private queuedInHardware(): number {
    if (!this.isLow(REQUEST.TIOCSERGETLSR, FLAG.TIOCSER_TEMT)) return this.inHardware = 0;
    const now = performance.now();
    if (this.handedOverAt === undefined || this.isFlowStopped) this.handedOverAt = now;
    const msLeft = this.handedOverAt + this.inHardware * this.byteTime - now;
    if (msLeft < -STATUS_LAG_MS) return this.inHardware = 0;
    return Math.max(1, Math.round(msLeft / this.byteTime));
  }

  /** Whether a status bit is clear. It gives false if the driver cannot say. */
  private isLow(request: number, bit: number): boolean {
    const status = this.query(request);
    return status >= 0 && (status & bit) === 0;
  }

  private control(operation: string, request: number, struct: Struct): Struct {
    check(this.sys.ioctl(this.fd, request, struct.bytes), operation, this.path, CONTROL);
    return struct;
  }
}

async function whenClosed(isClosed: () => boolean): Promise<void> {
  for (let ms = 1; !isClosed(); ms = Math.min(2 * ms, MAX_CLOSE_CHECK_MS)) {
    await new Promise((resolve) => setTimeout(resolve, ms));
  }
}
