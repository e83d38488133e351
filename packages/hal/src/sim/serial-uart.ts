import type { Context, Poll } from "@pendant/futures";
import { type DeviceError, systemError } from "../errors.ts";
import { HUNG_UP } from "../serial/descriptor.ts";
import { byteTime, type SerialSettings } from "../serial/settings.ts";
import type { InputSignals, LineErrors, OutputSignals, Uart } from "../serial/uart.ts";
import { ERRNO } from "../sys/errno.ts";
import type { Line } from "./serial-line.ts";

/** The faults that a simulated port has noticed in what it received. */
export type Counts = { framing: number; parity: number };

/** One open of a simulated port. It is dead once the line has let go of it. */
export class SimulatedUart implements Uart {
  readonly path: string;
  readonly errors: Counts = { framing: 0, parity: 0 };
  settings: SerialSettings;
  hasHadXoff = false;
  private readonly line: Line;
  private unread: Uint8Array | undefined = undefined;
  private unplugged: DeviceError | undefined = undefined;

  constructor(line: Line, settings: SerialSettings) {
    this.line = line;
    this.path = line.path;
    this.settings = settings;
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  /** Whether the device has told it to stop sending. */
  get isHeldBack(): boolean {
    const { flowControl } = this.settings;
    if (flowControl === "hardware") return !this.line.inputs.cts;
    return flowControl === "software" && this.hasHadXoff;
  }

  /** Keeps what had arrived for the reads that come before the error. */
  unplug(): void {
    this.unread = this.line.disconnect(true);
  }

  pollRead(cx: Context): Poll<Uint8Array> {
    const { unread } = this;
    this.unread = undefined;
    return unread ?? this.live("read from").toPort.pollRead(cx);
  }

  cancelRead(): void {
    if (this.line.uart === this) this.line.toPort.cancelRead();
  }

  discardInput(): void {
    this.unread = undefined;
    if (this.line.uart === this) this.line.toPort.take();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    return this.live("write to").toDevice.pollWrite(cx, bytes);
  }

  queued(): number {
    return this.live("flush").toDevice.queued();
  }

  discardOutput(): void {
    if (this.line.uart === this) this.line.toDevice.discardOutput();
  }

  configure(settings: SerialSettings): void {
    this.live("configure").change(() => this.settings = settings);
  }

  setSignals(signals: Partial<OutputSignals>): void {
    const line = this.live("set the modem lines of");
    line.outputs = { ...line.outputs, ...signals };
  }

  getSignals(): OutputSignals & InputSignals {
    const { outputs, inputs } = this.live("read the modem lines of");
    return { ...outputs, ...inputs };
  }

  setBreak(isOn: boolean): void {
    this.live("send a break on").isInBreak = isOn;
  }

  lineErrors(): LineErrors {
    const { toPort } = this.live("count the line errors of");
    toPort.settle();
    return { ...this.errors, overrun: toPort.overruns, breaks: 0 };
  }

  closeRead(): void {
    if (this.line.uart === this) this.line.disconnect(this.settings.hangUpOnClose);
  }

  private live(operation: string): Line {
    if (this.line.uart === this) return this.line;
    throw this.unplugged ??= systemError(-ERRNO.EIO, operation, this.path, HUNG_UP);
  }
}
