import { sleep, unwrap } from "@pendant/futures";
import { check, closedError, DeviceError, type ErrnoTable, HUNG_UP } from "../errors.ts";
import type { Steps } from "../steps.ts";
import { ERRNO } from "../sys/errno.ts";
import { type FileCall, makeCalls } from "../sys/file-calls.ts";
import { Struct } from "../sys/struct.ts";
import { FLAG, REQUEST, SERIAL_ICOUNTER } from "./abi.ts";
import type { Exchange, Request } from "../sys/driver-queue.ts";
import type { TtyFile } from "./tty-file.ts";
import { ioctl } from "./tty-setup.ts";
import type { OutputSignals, SignalSample } from "./uart.ts";

/** The kernel's own wait for a change takes a thread, and misses one that came just before it. */
const SAMPLE_MS = 10;
/** The most changes that may be waiting for a device that does not answer. */
const MAX_UNAPPLIED = 256;

const READ = "read the modem lines of";
const SET = "set the modem lines of";
const UNSUPPORTED = [
  "unsupported",
  "its driver has no such thing. Pseudo-terminals and some USB devices have not.",
] as const;

/** What each failure of a request about the line means. */
export const CONTROL_ERRORS: ErrnoTable = { ...HUNG_UP, ENOTTY: UNSUPPORTED, EINVAL: UNSUPPORTED };

/**
 * The modem lines of a tty. Where `set` or `get` takes a round trip to the device, a thread makes
 * it, and they wait only as long as a sound device needs. A change then goes on without them.
 */
export class TtySignals {
  isClosed = false;
  /** Whether the UART's interrupt for the lines is known to be on. A change of settings ends that. */
  isCounting = false;
  private readonly file: TtyFile;
  private readonly unapplied: Partial<OutputSignals>[] = [];
  private lastChange: Request<void> | undefined = undefined;
  private failure: DeviceError | undefined = undefined;
  /** The last reading, with the changes that have been made since. */
  private heard: SignalSample | undefined = undefined;
  private refresh: Request<SignalSample> | undefined = undefined;

  /** Reads the lines once if need be, so that `get` has an answer when the device gives none. */
  static *of(file: TtyFile): Steps<TtySignals> {
    const signals = new TtySignals(file);
    if (file.driver.isRemote) yield signals.ask().ended(`the modem lines of ${file.path}`);
    return signals;
  }

  private constructor(file: TtyFile) {
    this.file = file;
  }

  /** Gives the request, if the device has yet to carry it out. */
  set(signals: Partial<OutputSignals>): Request<void> | undefined {
    const { sys, fd, path, driver, queue } = this.file;
    const calls = callsToSet(signals);
    if (calls.length === 0) return undefined;
    if (!driver.isRemote) {
      return void check(makeCalls(sys, fd, calls).at(-1)!, SET, path, CONTROL_ERRORS);
    }
    if (this.unapplied.length === MAX_UNAPPLIED) throw this.noAnswer(SET);
    this.file.keepThreadReady();
    this.unapplied.push(signals);
    const change = this.lastChange = queue.run(this.apply(signals, calls));
    return queue.waitBriefly(change) ? undefined : change;
  }

  /** Gives the failure of a change, once. */
  takeFailure(): DeviceError | undefined {
    const { failure } = this;
    this.failure = undefined;
    return failure;
  }

  /** Waits until the changes so far have been made, or have failed. */
  *settle(): Steps<void> {
    if (this.lastChange) yield this.lastChange.ended(`the modem lines of ${this.file.path}`);
  }

  /** The latest that can be known now. The outputs are as they were last set. */
  get(): SignalSample {
    const sample = this.file.hasLinesAtHand ? this.readDriver() : this.readDevice();
    return this.unapplied.reduce(withOutputs, sample);
  }

  /** See `Uart.nextSignals`. */
  *next(last: SignalSample | undefined): Steps<SignalSample> {
    const { driver, path, queue } = this.file;
    if (last !== undefined && !this.isCounting && driver.line === "uart" && !driver.isRemote) {
      this.isCounting = true;
      yield queue.run(this.startCounting()).wait(`the driver of ${path}`);
    } else if (last !== undefined) yield sleep(SAMPLE_MS);
    if (this.isClosed) throw closedError(READ, path);
    if (this.file.hasLinesAtHand) return this.get();
    const isSame = JSON.stringify(this.counts()) === JSON.stringify(last?.counts);
    if (driver.countsSignals && isSame) return last!;
    this.file.keepThreadReady();
    return (yield this.ask().wait(`the modem lines of ${path}`)) as SignalSample;
  }

  private *apply(signals: Partial<OutputSignals>, calls: FileCall[]): Exchange<void> {
    try {
      // Each would hold up the close for the seconds that the driver waits.
      if (this.isClosed && this.failure !== undefined) return;
      check((yield this.file.call(...calls)).at(-1)!, SET, this.file.path, CONTROL_ERRORS);
      this.heard &&= withOutputs(this.heard, signals);
    } catch (error) {
      this.failure ??= error as DeviceError;
    } finally {
      this.unapplied.shift();
    }
  }

  /** The counts come first: a change in between is then reported twice rather than never. */
  private readDriver(): SignalSample {
    const { sys, fd, path } = this.file;
    const [counts, lines] = [this.counts(), new Struct()];
    check(sys.ioctl(fd, REQUEST.TIOCMGET, lines.bytes), READ, path, CONTROL_ERRORS);
    return this.heard = { counts, levels: levelsOf(lines) };
  }

  private readDevice(): SignalSample {
    const { queue } = this.file;
    this.file.keepThreadReady();
    if (this.refresh === undefined || queue.waitBriefly(this.refresh)) {
      if (queue.waitBriefly(this.refresh = this.ask())) return unwrap(this.refresh.outcome!);
    }
    // This throws after an unplug.
    this.counts();
    if (this.heard === undefined) throw this.noAnswer(READ);
    return this.heard;
  }

  private ask(): Request<SignalSample> {
    return this.file.queue.run(this.asking());
  }

  private *asking(): Exchange<SignalSample> {
    const [counts, lines] = [this.counts(), new Struct()];
    const [result] = yield this.file.call(ioctl(REQUEST.TIOCMGET, lines));
    check(result, READ, this.file.path, CONTROL_ERRORS);
    return this.heard = { counts, levels: levelsOf(lines) };
  }

  /** A UART counts changes only once somebody has begun to wait for one. */
  private *startCounting(): Exchange<void> {
    if (!this.file.sys.background().canInterrupt()) return;
    const wait = this.file.call(ioctl(REQUEST.TIOCMIWAIT, FLAG.TIOCM_CTS));
    yield { finish: () => wait.finish() ?? void wait.interrupt(), interrupt(): void {} };
  }

  /** Every driver answers this from memory. They stay at zero if it does not count. */
  private counts(): SignalSample["counts"] {
    const { sys, fd, path } = this.file;
    const counts = new Struct(SERIAL_ICOUNTER.sizeof);
    const result = sys.ioctl(fd, REQUEST.TIOCGICOUNT, counts.bytes);
    if (result === -ERRNO.EIO) check(result, READ, path, HUNG_UP);
    const { cts, dsr, dcd, rng } = SERIAL_ICOUNTER;
    return {
      cts: counts.u32(cts),
      dsr: counts.u32(dsr),
      dcd: counts.u32(dcd),
      ri: counts.u32(rng),
    };
  }

  private noAnswer(operation: string): DeviceError {
    const reason = "the adapter does not answer. Unplug it, and plug it in again.";
    return new DeviceError({ kind: "timeout", operation, path: this.file.path, reason });
  }
}

function callsToSet({ dtr, rts }: Partial<OutputSignals>): FileCall[] {
  return [true, false].flatMap((level) => {
    const lines = (dtr === level ? FLAG.TIOCM_DTR : 0) | (rts === level ? FLAG.TIOCM_RTS : 0);
    const request = level ? REQUEST.TIOCMBIS : REQUEST.TIOCMBIC;
    return lines === 0 ? [] : [ioctl(request, new Struct().setU32(0, lines))];
  });
}

function withOutputs({ counts, levels }: SignalSample, set: Partial<OutputSignals>): SignalSample {
  return { counts, levels: { ...levels, dtr: set.dtr ?? levels.dtr, rts: set.rts ?? levels.rts } };
}

function levelsOf(answer: Struct): SignalSample["levels"] {
  const lines = answer.u32();
  return {
    dtr: (lines & FLAG.TIOCM_DTR) !== 0,
    rts: (lines & FLAG.TIOCM_RTS) !== 0,
    cts: (lines & FLAG.TIOCM_CTS) !== 0,
    dsr: (lines & FLAG.TIOCM_DSR) !== 0,
    dcd: (lines & FLAG.TIOCM_CD) !== 0,
    ri: (lines & FLAG.TIOCM_RI) !== 0,
  };
}
