import {
  boxed,
  checkChoice,
  checkDelay,
  checkOptions,
  type Clock,
  type Future,
  PENDING,
  type Poll,
  Timer,
  waitUntil,
} from "@pendant/futures";
import type { CloseResult, TimeoutOptions } from "@pendant/streams";
import { type Guard, Mutex } from "@pendant/sync";
import { closedError } from "../errors.ts";
import { Stepper, type Steps } from "../steps.ts";
import type { TerminalOptions } from "./options.ts";
import { changed, checkSignals, type SerialSettings, SETTING_NAMES } from "./settings.ts";
import {
  INPUT_SIGNALS,
  type InputSignal,
  type SignalChange,
  SignalChanges,
} from "./signal-changes.ts";
import { Terminal } from "./terminal.ts";
import type { InputSignals, LineErrors, OutputSignals, SignalSample, Uart } from "./uart.ts";

/** Changing any of these would garble the bytes that are on their way. */
const FRAMING = ["baudRate", "dataBits", "parity", "stopBits", "rs485"] as const;

const NO_BYTES = new Uint8Array(0);

const READ_SIGNALS = "read the modem lines of";
const SET_SIGNALS = "set the modem lines of";
const BREAK = "send a break on";

/**
 * An open serial port, real or simulated, with the methods of `Reader` and `Writer`. `flush` waits
 * until the bytes have left on the wire. A port never gives `finished`: an unplug is thrown, as a
 * `DeviceError` of kind "disconnected", after the bytes that it had taken by then.
 *
 * `readUntilIdle` measures a pause from when the bytes arrived, so frames that are read late stay
 * apart. Linux does not time input, so a pause while the event loop is blocked is not seen.
 *
 * A driver that cannot say when its chip is empty has `flush` allow the bytes' time on the wire, or
 * with flow control that of up to 1,024 bytes after its own queue has emptied.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import type { SerialPort } from "@pendant/hal";
 * import { SimulatedSerial } from "@pendant/hal/sim";
 *
 * using modem = new SimulatedSerial();
 * await using port: SerialPort = await modem.open({ baudRate: 9600 });
 * await port.configure({ baudRate: 115200 });
 * port.setSignals({ dtr: false });
 * assert.deepEqual([port.settings.baudRate, modem.signals.dtr], [115200, false]);
 * ```
 */
export class SerialPort extends Terminal {
  private readonly uart: Uart;
  private readonly signalChanges = new SignalChanges();
  /** Otherwise the undoing of a dropped change could undo a later one. */
  private readonly configuring = new Mutex();
  /** Set from when a break is asked of the driver. A timed one has a timer once it has begun. */
  private break: { timer?: Timer; isHeld?: boolean } | undefined = undefined;

  /** @internal */
  constructor(uart: Uart, options: TerminalOptions) {
    super(uart, options);
    this.uart = uart;
  }

  /** The settings in force. */
  get settings(): SerialSettings {
    return this.uart.settings;
  }

  /** The rate that the driver says it has made, or else the one in `settings`. */
  get actualBaudRate(): number {
    return this.uart.actualBaudRate ?? this.settings.baudRate;
  }

  /**
   * The file descriptor of an open Linux port, for an `ioctl` of your own. The port still owns it.
   * Undefined for any other port.
   */
  get fd(): number | undefined {
    return this.isUsable ? this.uart.fd : undefined;
  }

  /**
   * Waits until `unsent` is 0: the driver has every accepted byte, and sends it even if the process
   * exits. `flush` waits longer, for the wire.
   *
   * Cancel safety: it has changed nothing.
   * @throws what a write would, if the port has failed or is closed.
   */
  flushToDriver(): Future<void> {
    const check = (): Poll<void> => this.unsent > 0 ? PENDING : void this.tryWrite(NO_BYTES);
    return waitUntil({
      waiters: this.transmitter.waiters,
      reason: "a driver to take output",
      check,
    });
  }

  /** Throws away the `unsent` bytes, and leaves those that the driver has. It never throws. */
  discardUnsent(): void {
    if (this.unsent === 0) return;
    this.transmitter.skip(this.unsent);
    // A write has the writer act now, rather than in the background.
    try {
      if (this.state === "open") this.tryWrite(NO_BYTES);
    } catch {
      // Only an unplug stops that, and the next read or write reports it.
    }
  }

  /**
   * Throws away the accepted bytes that have not left, here and in the driver, and leaves the port
   * open. What a chip or a socket holds already is still sent, as is all that a `ttyUSB`'s
   * driver holds: only `abort` discards that.
   * @throws {DeviceError} if the port is closed or unplugged.
   */
  discardOutput(): void {
    this.use("discard the output of");
    this.transmitter.purge();
    this.discardUnsent();
  }

  /**
   * Changes the settings that are named, and keeps the rest. A change of speed or framing first
   * waits until nothing is being sent. Unread input is kept.
   *
   * Cancel safety: if dropped, it has changed nothing.
   * @throws {UsageError} at the call, if a setting is unknown or out of range.
   * @throws {DeviceError} of kind "unsupported" if the driver refuses one. None has then changed.
   */
  configure(changes: Partial<SerialSettings>): Future<void> {
    checkOptions(changes ?? null, SETTING_NAMES, "configure");
    const copy = { ...changes };
    changed(this.settings, copy);
    return new Stepper(() => this.reconfigure(copy));
  }

  /**
   * Changes the `lowLatency` option until the close. Gives whether the driver has it on now.
   *
   * Cancel safety: a change that has been polled goes on.
   * @throws {DeviceError} if the port is closed.
   */
  setLowLatency(isOn: boolean): Future<boolean> {
    checkChoice(isOn, "lowLatency", [true, false]);
    return new Stepper(() => this.changeLatency(isOn));
  }

  /**
   * Raises or lowers DTR and RTS. A line that is not named stays as it is. If a USB device does
   * not answer within 20 ms, this returns, and the change is made before any later write, break or
   * close. A failure is then thrown by the next of this, `flushSignals`, `readSignals` and `close`.
   * A pulse can then be shorter than it was timed, and with 256 changes waiting this throws.
   * @throws {DeviceError} of kind "unsupported" on a pseudo-terminal, which has no such lines.
   */
  setSignals(signals: Partial<OutputSignals>): void {
    const lines = checkSignals(signals, ["dtr", "rts"]);
    this.use(SET_SIGNALS).setSignals(lines);
  }

  /**
   * Waits until the device has carried out every `setSignals` so far.
   *
   * Cancel safety: the changes go on, and a failure is kept for the next call.
   * @throws {DeviceError} if one of them failed, or the port is closed.
   */
  flushSignals(): Future<void> {
    return new Stepper(() => this.untilSignalsAreSet());
  }

  /**
   * Asks the device for all six modem lines, after every `setSignals` so far.
   *
   * Cancel safety: it has changed nothing.
   * @throws {DeviceError} of kind "unsupported" on a pseudo-terminal.
   */
  readSignals(): Future<OutputSignals & InputSignals> {
    return new Stepper(() => this.askForSignals());
  }

  /**
   * Reads all six modem lines. If the device must be asked and does not answer within 20 ms, they
   * are as last heard from it: see `readSignals`.
   * @throws {DeviceError} of kind "unsupported" on a pseudo-terminal.
   */
  getSignals(): OutputSignals & InputSignals {
    return this.give(this.use(READ_SIGNALS).getSignals());
  }

  /**
   * Waits until one of `lines` has changed, or any input line if none is named. A change counts from
   * when the line was last given by this or by `getSignals`, or else from the first wait, so a loop
   * misses nothing. A pulse of under 10 ms is seen only if the driver counts changes. A
   * built-in UART starts to count at the first wait.
   *
   * Cancel safety: a change that it has not given is kept for the next call.
   * @throws {UsageError} at the call, if a name is not "cts", "dsr", "dcd" or "ri".
   * @throws {DeviceError} if the port is closed, even meanwhile, or disconnected, or has no lines.
   * @example
   * ```ts
   * import assert from "node:assert/strict";
   * import { SimulatedSerial } from "@pendant/hal/sim";
   *
   * using modem = new SimulatedSerial();
   * await using port = await modem.open({ baudRate: 9600 });
   * setTimeout(() => modem.setSignals({ dcd: true }));
   * while (!port.getSignals().dcd) await port.waitForSignalChange("dcd");
   * assert.equal((await port.readSignals()).dcd, true);
   * ```
   */
  waitForSignalChange(...lines: InputSignal[]): Future<SignalChange> {
    for (const line of lines) checkChoice(line, "A modem line", INPUT_SIGNALS);
    const wanted = INPUT_SIGNALS.filter((line) => lines.length === 0 || lines.includes(line));
    return new Stepper(() => this.signalChanges.next(() => this.use(READ_SIGNALS), wanted));
  }

  /**
   * Counts what has gone wrong on the receiving line since the port was opened. Over RFC 2217
   * it counts the server's notices, which may be fewer than the faults.
   * @throws {DeviceError} of kind "unsupported" if the driver does not count.
   */
  lineErrors(): LineErrors {
    return this.use("count the line errors of").lineErrors();
  }

  /**
   * Waits until nothing is being sent, then holds the line in break for at least `ms`. What is
   * written meanwhile is sent afterwards.
   *
   * Cancel safety: dropping it ends the break at once.
   * @throws {DeviceError} if the port is closed, even meanwhile, or disconnected, or cannot do it.
   */
  sendBreak(ms = 250): Future<void> {
    checkDelay(ms, "A break");
    return new Stepper((clock) => this.holdBreak(ms, clock));
  }

  /**
   * Starts a break once nothing is being sent, or ends the one that it started. Unlike `sendBreak`,
   * it does not hold writes back, and the line loses those that are made meanwhile.
   *
   * Cancel safety: a dropped start leaves no break. An end that has been polled goes on.
   * @throws {DeviceError} as for `sendBreak`.
   */
  setBreak(isOn: boolean): Future<void> {
    checkChoice(isOn, "A break", [true, false]);
    return new Stepper(() => isOn ? this.startHeldBreak() : this.endHeldBreak());
  }

  /** See {@link Terminal.close}. It also ends a break. Cancel safety: the closing goes on. */
  override close(options?: TimeoutOptions): Future<CloseResult> {
    checkOptions(options, ["timeout"], "close");
    this.cancelBreak();
    return super.close(options);
  }

  /** Ends a break, discards what is unread and unsent, and frees the port. It never throws. */
  override abort(): void {
    this.cancelBreak();
    super.abort();
  }

  private *changeLatency(isOn: boolean): Steps<boolean> {
    const change = this.use("set the latency of").setLowLatency?.(isOn);
    return change !== undefined && (yield change) as boolean;
  }

  private *untilSignalsAreSet(): Steps<void> {
    yield* this.use(SET_SIGNALS).flushSignals?.() ?? [];
  }

  private *askForSignals(): Steps<OutputSignals & InputSignals> {
    yield* this.use(READ_SIGNALS).flushSignals?.() ?? [];
    return this.give(yield* this.use(READ_SIGNALS).nextSignals(undefined));
  }

  private give(sample: SignalSample): OutputSignals & InputSignals {
    this.signalChanges.noteSeen(sample);
    return { ...sample.levels };
  }

  /** It does not drain under the lock: another change may be what lets the output move. */
  private *reconfigure(changes: Partial<SerialSettings>): Steps<void> {
    for (let hasDrained = false;; hasDrained = true) {
      const guard = (yield this.configuring.lock()) as Guard;
      try {
        const uart = this.use("configure");
        const wanted = changed(uart.settings, changes);
        const mustDrain = FRAMING.some((name) => wanted[name] !== uart.settings[name]);
        const isReady = !mustDrain || hasDrained && this.transmitter.isIdle;
        if (isReady) return yield* uart.configure(changes);
      } finally {
        guard.unlock();
      }
      yield* this.untilIdle();
    }
  }

  /** Ends at a moment when the port is sending nothing, or once it is closed. */
  private *untilIdle(): Steps<void> {
    while (this.isUsable) {
      const flush = this.flush({ timeout: Infinity });
      const drop = (): void => flush.drop();
      // After a close, the caller throws its own error and not the flush's.
      yield boxed({ pend: (cx) => this.isUsable ? flush.pend(cx) : drop(), drop });
      // Another task may have written since the flush was called.
      if (this.isUsable && this.transmitter.isIdle) return;
    }
  }

  private *holdBreak(ms: number, clock: Clock): Steps<void> {
    yield* this.untilIdle();
    const uart = this.use(BREAK);
    const own: { timer?: Timer } = this.break = {};
    this.transmitter.setPaused(true);
    try {
      yield* uart.startBreak();
      const timer = own.timer = Timer.after(clock, ms);
      yield boxed({
        pend: (cx) => {
          if (timer.expired(cx, "a break to end")) return;
          if (this.break === own) return PENDING;
          throw closedError(BREAK, this.path);
        },
      });
      const ending = this.break === own ? this.endBreak() : undefined;
      if (ending !== undefined) yield ending;
    } finally {
      if (this.break === own) this.cancelBreak();
      own.timer?.cancel();
      own.timer?.clear();
    }
  }

  private *startHeldBreak(): Steps<void> {
    if (this.break?.isHeld) return;
    yield* this.untilIdle();
    const uart = this.use(BREAK);
    const own = this.break = { isHeld: true };
    let hasBegun = false;
    try {
      yield* uart.startBreak();
      hasBegun = true;
    } finally {
      if (!hasBegun && this.break === own) this.cancelBreak();
    }
  }

  private *endHeldBreak(): Steps<void> {
    this.use(BREAK);
    const ending = this.break?.isHeld ? this.endBreak() : undefined;
    if (ending !== undefined) yield ending;
  }

  private endBreak(): Future<void> | undefined {
    const { timer } = this.break!;
    this.break = undefined;
    timer?.wake();
    timer?.cancel();
    this.transmitter.setPaused(false);
    return this.isUsable || this.state === "closing" ? this.uart.endBreak() : undefined;
  }

  private cancelBreak(): void {
    try {
      if (this.break !== undefined) this.endBreak()?.drop();
    } catch {
      // Only an unplug stops a break from ending, and the next read or write reports that.
    }
  }

  private use(operation: string): Uart {
    if (this.isUsable) return this.uart;
    throw closedError(operation, this.path);
  }
}
