import { type Context, type Future, PENDING, type Poll } from "@pendant/futures";
import { check, DeviceError } from "../errors.ts";
import type { Steps } from "../steps.ts";
import { Struct } from "../sys/struct.ts";
import { REQUEST, SERIAL_ICOUNTER } from "./abi.ts";
import { Descriptor } from "./descriptor.ts";
import type { Exchange, Request } from "../sys/driver-queue.ts";
import { byteTime, changed, type SerialSettings } from "./settings.ts";
import { Backlog } from "./tty-backlog.ts";
import type { TtyFile } from "./tty-file.ts";
import { apply, ioctl } from "./tty-setup.ts";
import { CONTROL_ERRORS, type TtySignals } from "./tty-signals.ts";
import type { LineErrors, OutputSignals, SignalSample, Uart } from "./uart.ts";

/** The longest that a driver's close pauses when nothing is wrong: pl2303 takes 2 s at low rates. */
const CLOSE_DELAY_MS = 2500;
/** The size of cdc-acm's buffers at full speed, which is that of its bridges to a real line. */
const ACM_STEP = 1280;
/** What an exit during a close allows for the last bytes, beyond their time on the wire. */
const EXIT_MARGIN_MS = 100;

/** A Linux serial port. */
export class Tty extends Descriptor implements Uart {
  settings: SerialSettings;
  readonly mayOutrunRate: boolean;
  readonly largestStep: number | undefined;
  private readonly file: TtyFile;
  private readonly backlog: Backlog;
  private readonly signals: TtySignals;
  private readonly closeTimeout: number;
  /** The driver counts from when it was loaded. */
  private readonly countsAtOpen = new Struct(SERIAL_ICOUNTER.sizeof);
  private isBreaking = false;
  private isDiscarding = false;
  /** How many requests must end before the next write. */
  private writeHolds = 0;

  /** Takes over `file`, unless this throws. */
  constructor(file: TtyFile, signals: TtySignals, settings: SerialSettings, closeTimeout: number) {
    super(file);
    this.file = file;
    this.settings = settings;
    this.closeTimeout = closeTimeout;
    this.mayOutrunRate = this.file.driver.line !== "uart";
    this.largestStep = this.file.driver.line === "unknown" ? ACM_STEP : undefined;
    this.backlog = new Backlog(file);
    this.signals = signals;
    this.sys.ioctl(this.fd, REQUEST.TIOCGICOUNT, this.countsAtOpen.bytes);
    if (file.mode.readAhead !== false) this.startReadingAhead();
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  get actualBaudRate(): number | undefined {
    return this.file.actualBaudRate;
  }

  get isFinishing(): boolean {
    return this.backlog.isFinishing;
  }

  get isFlowStopped(): boolean {
    return !this.signals.isClosed && this.backlog.isFlowStopped(this.settings);
  }

  *configure(changes: Partial<SerialSettings>): Steps<void> {
    const request = this.runAlone(this.change(() => changes));
    let isWanted = false;
    try {
      yield request.wait(`new settings for ${this.path}`);
      isWanted = true;
    } finally {
      if (!isWanted && !this.signals.isClosed) {
        this.runAlone(this.change(() => request.outcome!.ok ? request.outcome!.value : undefined));
      }
    }
  }

  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    if (this.writeHolds > 0) {
      this.watch.writable.wait(cx, "a serial adapter to answer");
      return PENDING;
    }
    const count = super.pollWrite(cx, bytes);
    if (count !== PENDING && this.file.driver.line !== "pty") {
      this.backlog.noteWritten(count, this.settings);
    }
    return count;
  }

  queued(): number {
    if (this.signals.isClosed) return 0;
    const result = this.query(REQUEST.TIOCOUTQ);
    if (result < 0) throw this.failure(result, "flush");
    return this.file.driver.line === "pty" ? 0 : this.backlog.count(result, this.settings);
  }

  /** Only a close empties the queue of a ttyUSB, or a UART's own buffer. */
  override discardOutput(): void {
    this.isDiscarding = true;
    if (this.signals.isClosed) this.file.close(0);
    else super.discardOutput();
  }

  beginClosing(): void {
    if (this.signals.isClosed) return;
    this.file.setDueAtExit(() => {
      const queued = this.signals.isClosed ? 0 : Math.max(0, this.query(REQUEST.TIOCOUTQ));
      return Math.min(queued * this.byteTime + EXIT_MARGIN_MS, this.closeTimeout);
    });
  }

  setSignals(signals: Partial<OutputSignals>): void {
    const late = this.signals.set(signals);
    if (late !== undefined) this.holdWritesFor(late);
    this.throwSignalFailure();
  }

  *flushSignals(): Steps<void> {
    yield* this.signals.settle();
    this.throwSignalFailure();
  }

  getSignals(): SignalSample {
    return this.signals.get();
  }

  nextSignals(last: SignalSample | undefined): Steps<SignalSample> {
    return this.signals.next(last);
  }

  *startBreak(): Steps<void> {
    this.isBreaking = true;
    yield this.control("send a break on", REQUEST.TIOCSBRK).wait("a break to start");
  }

  endBreak(): Future<void> | undefined {
    if (!this.isBreaking) return undefined;
    this.isBreaking = false;
    return this.control("end a break on", REQUEST.TIOCCBRK).wait("a break to end");
  }

  setLowLatency(isOn: boolean): Future<boolean> {
    const { file } = this;
    return file.queue.run(file.setLowLatency(isOn)).wait(`the driver of ${this.path}`);
  }

  lineErrors(): LineErrors {
    const { path } = this;
    const operation = "count the line errors of";
    const counts = new Struct(SERIAL_ICOUNTER.sizeof);
    const result = this.sys.ioctl(this.fd, REQUEST.TIOCGICOUNT, counts.bytes);
    check(result, operation, path, CONTROL_ERRORS);
    if (this.file.driver.countsErrorsOnlyWithParity && this.settings.parity === "none") {
      const reason = `${this.file.driver.name} counts them only while parity is on.`;
      throw new DeviceError({ kind: "unsupported", operation, path, reason });
    }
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
    const { path } = this;
    this.endBreak()?.drop();
    this.signals.isClosed = true;
    this.stopWatching();
    const closed = this.file.close(this.isDiscarding ? 0 : this.closeTimeout + CLOSE_DELAY_MS);
    if (closed.outcome !== undefined) return;
    return new Promise((resolve, reject) =>
      closed.onEnd(() => {
        const outcome = closed.outcome!;
        const failure = outcome.ok ? this.signals.takeFailure() : outcome.error as DeviceError;
        if (this.isDiscarding || failure?.kind === "disconnected") return resolve();
        if (failure !== undefined) return reject(failure);
        // The output has left the driver, so only flow control in the chip can have held any back.
        if (outcome.ok && outcome.value || this.settings.flowControl === "none") return resolve();
        const reason = "the adapter did not send the last bytes that it held. Check the other " +
          "end's flow control, or raise closeTimeout. The port is closed now.";
        reject(new DeviceError({ kind: "timeout", operation: "finish writing to", path, reason }));
      })
    );
  }

  /** Makes the changes that are due when its turn comes, and gives those that would undo them. */
  private *change(
    changesNow: () => Partial<SerialSettings> | undefined,
  ): Exchange<Partial<SerialSettings>> {
    const [changes, previous] = [changesNow(), this.settings];
    if (changes === undefined) return {};
    const settings = changed(previous, changes);
    this.signals.isCounting = false;
    yield* apply(this.file, settings, previous);
    this.settings = settings;
    return Object.fromEntries(Object.entries(previous).filter(([name]) => name in changes));
  }

  private control(operation: string, request: number): Request<void> {
    const { file } = this;
    return this.holdWritesFor(file.queue.run(function* (): Exchange<void> {
      check((yield file.call(ioctl(request, 0)))[0], operation, file.path, CONTROL_ERRORS);
    }()));
  }

  private holdWritesFor(request: Request<void>): Request<void> {
    this.writeHolds++;
    request.onEnd(() => --this.writeHolds === 0 && this.watch.writable.wake());
    return request;
  }

  private throwSignalFailure(): void {
    const failure = this.signals.takeFailure();
    if (failure !== undefined) throw failure;
  }

  /** Holds back reads and writes meanwhile, which would wait in the kernel for the driver's lock. */
  private runAlone<T>(exchange: Exchange<T>): Request<T> {
    this.suspend();
    const request = this.file.queue.run(exchange);
    request.onEnd(() => this.resume());
    return request;
  }
}
