import { type Clock, type Context, FutureList, type Poll } from "@pendant/futures";
import type { Sink } from "@pendant/streams";
import { systemError } from "../errors.ts";
import { ratesAgree, type SerialSettings } from "../serial/settings.ts";
import { INPUT_SIGNALS } from "../serial/signal-changes.ts";
import { XOFF, XON } from "../serial/termios.ts";
import { OPEN_ERRORS } from "../serial/tty-setup.ts";
import type { InputSignals, OutputSignals, SignalSample, Uart } from "../serial/uart.ts";
import { ERRNO } from "../sys/errno.ts";
import type { Noise } from "./noise.ts";
import type { Connection } from "./pluggable.ts";
import { SimulatedUart } from "./serial-uart.ts";
import { Wire } from "./serial-wire.ts";

/** The cable between a simulated device and its port, and the sink that the device writes to. */
export class SerialLink implements Sink {
  readonly path: string;
  readonly toDevice: Wire;
  readonly toPort: Wire;
  /** Resolved at every `change`. */
  readonly waiters: FutureList = new FutureList();
  /** The port that is open, if one is. */
  uart: SimulatedUart | undefined = undefined;
  inputs: InputSignals = { cts: true, dsr: true, dcd: false, ri: false };
  /** Replaced whenever `inputs` is. */
  inputChanges: SignalSample["counts"] = { cts: 0, dsr: 0, dcd: 0, ri: 0 };
  outputs: OutputSignals = { dtr: false, rts: false };
  noise: Noise | undefined = undefined;
  isInBreak = false;
  private readonly baudRate: number | undefined;
  private readonly isPluggedIn: () => boolean;

  constructor(path: string, baudRate: number | undefined, isPluggedIn: () => boolean) {
    this.path = path;
    this.baudRate = baudRate;
    this.isPluggedIn = isPluggedIn;
    const shared = {
      byteTime: () => this.uart?.byteTime ?? 1,
      hasFlowControl: () => this.uart?.settings.flowControl !== "none",
    };
    this.toDevice = new Wire({
      ...shared,
      isStopped: () => this.uart?.isFlowStopped ?? true,
      corrupt: (byte) => this.corrupt(byte, undefined),
    });
    this.toPort = new Wire({
      ...shared,
      isStopped: () => this.uart === undefined,
      corrupt: (byte) => this.corrupt(byte, this.uart!.errors),
    });
  }

  /** Makes a change that affects the bytes in flight, from this moment on. */
  change(make: () => void): void {
    const wires = [this.toDevice, this.toPort];
    for (const wire of wires) wire.catchUp();
    make();
    for (const wire of wires) wire.wake();
    this.waiters.resolveAll();
  }

  /** Drives the device's modem lines. */
  setInputs(lines: Partial<InputSignals>): void {
    const inputs = { ...this.inputs, ...lines };
    const counts = { ...this.inputChanges };
    for (const line of INPUT_SIGNALS) if (inputs[line] !== this.inputs[line]) counts[line]++;
    this.change(() => [this.inputs, this.inputChanges] = [inputs, counts]);
  }

  /** Opens the port, as Linux would. */
  open(settings: SerialSettings, connection: Connection, clock: Clock): Uart {
    if (this.uart !== undefined) throw systemError(-ERRNO.EBUSY, "open", this.path, OPEN_ERRORS);
    this.uart = new SimulatedUart(this, connection, settings);
    this.outputs = { dtr: true, rts: true };
    this.toDevice.start(clock);
    this.toPort.start(clock);
    this.toPort.overruns = 0;
    return this.uart;
  }

  /** Ends the open port's use of the line, and gives the input that it had not read. */
  disconnect(hangsUp: boolean): Uint8Array | undefined {
    let unread;
    this.change(() => {
      this.toPort.wake();
      unread = this.toPort.take();
      this.toDevice.discardOutput();
      this.uart = undefined;
      this.isInBreak = false;
      if (hangsUp) this.outputs = { dtr: false, rts: false };
    });
    return unread;
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const { uart } = this;
    if (!this.isPluggedIn()) return bytes.length;
    if (uart?.settings.flowControl !== "software") return this.toPort.pollWrite(cx, bytes);
    const control = bytes.findIndex((byte) => byte === XON || byte === XOFF);
    if (control !== 0) {
      return this.toPort.pollWrite(cx, control < 0 ? bytes : bytes.subarray(0, control));
    }
    this.change(() => uart.isXoff = bytes[0] === XOFF);
    return 1;
  }

  pollFlush(cx: Context): Poll<void> {
    return this.toPort.pollDrain(cx);
  }

  abortWrite(): void {
    this.toPort.discardOutput();
  }

  private corrupt(byte: number, errors: SimulatedUart["errors"] | undefined): number {
    const { baudRate, dataBits, parity } = this.uart!.settings;
    const mask = (1 << dataBits) - 1;
    if (!ratesAgree(this.baudRate ?? baudRate, baudRate)) {
      if (errors) errors.framing++;
      return (byte << 3 | 0x87) & mask;
    }
    const flipped = this.noise?.(dataBits) ?? 0;
    if (flipped === 0 || (parity !== "even" && parity !== "odd")) return byte & mask ^ flipped;
    if (errors) errors.parity++;
    return 0;
  }
}
