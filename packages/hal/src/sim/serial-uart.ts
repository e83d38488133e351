import { type Context, PENDING, type Poll, waitUntil } from "@pendant/futures";
import { closedError, type DeviceError, HUNG_UP, systemError } from "../errors.ts";
import { byteTime, changed, type SerialSettings } from "../serial/settings.ts";
import type { LineErrors, OutputSignals, SignalSample, Uart } from "../serial/uart.ts";
import type { Steps } from "../steps.ts";
import { ERRNO } from "../sys/errno.ts";
import type { Connection } from "./pluggable.ts";
import type { SerialLink } from "./serial-link.ts";

const READ_SIGNALS = "read the modem lines of";

/** One open of a simulated port. It stops working at its close, or at an unplug. */
export class SimulatedUart implements Uart {
  readonly path: string;
  readonly errors: { framing: number; parity: number } = { framing: 0, parity: 0 };
  settings: SerialSettings;
  isXoff = false;
  private readonly link: SerialLink;
  private readonly connection: Connection;
  private unread: Uint8Array | undefined = undefined;
  private unplugged: DeviceError | undefined = undefined;

  constructor(link: SerialLink, connection: Connection, settings: SerialSettings) {
    this.link = link;
    this.connection = connection;
    this.path = link.path;
    this.settings = settings;
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  /** Whether the device has told it to stop sending. */
  get isFlowStopped(): boolean {
    const { flowControl } = this.settings;
    if (flowControl === "hardware") return !this.link.inputs.cts;
    return flowControl === "software" && this.isXoff;
  }

  /** Keeps what had arrived for the reads that come before the error. */
  unplug(): void {
    this.unread = this.link.disconnect(true);
  }

  pollRead(cx: Context): Poll<Uint8Array> {
    const { unread } = this;
    this.unread = undefined;
    return unread ?? this.live("read from").toPort.pollRead(cx);
  }

  cancelRead(): void {
    if (this.link.uart === this) this.link.toPort.cancelRead();
  }

  findPause(unread: number, ms: number): number | undefined {
    const { uart, toPort } = this.link;
    return (uart ?? this) === this ? toPort.findPause(unread, ms, this.unread?.length) : undefined;
  }

  discardInput(): void {
    this.unread = undefined;
    if (this.link.uart === this) this.link.toPort.take();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    return this.live("write to").toDevice.pollWrite(cx, bytes);
  }

  queued(): number {
    return this.live("flush").toDevice.queued();
  }

  purgeOutput(): void {
    this.live("discard the output of").toDevice.discardOutput();
  }

  discardOutput(): void {
    if (this.link.uart === this) this.link.toDevice.discardOutput();
  }

  // deno-lint-ignore require-yield
  *configure(changes: Partial<SerialSettings>): Steps<void> {
    this.live("configure").change(() => this.settings = changed(this.settings, changes));
  }

  setSignals(signals: Partial<OutputSignals>): void {
    const link = this.live("set the modem lines of");
    link.outputs = { ...link.outputs, ...signals };
  }

  getSignals(): SignalSample {
    const { outputs, inputs, inputChanges } = this.live(READ_SIGNALS);
    return { levels: { ...outputs, ...inputs }, counts: inputChanges };
  }

  *nextSignals(last: SignalSample | undefined): Steps<SignalSample> {
    const { link } = this;
    const check = (): void | typeof PENDING =>
      link.uart === this && link.inputChanges === last?.counts ? PENDING : undefined;
    yield waitUntil({ waiters: link.waiters, reason: "a modem line to change", check });
    if (link.uart !== this && this.connection.isLive) throw closedError(READ_SIGNALS, this.path);
    return this.getSignals();
  }

  // deno-lint-ignore require-yield
  *startBreak(): Steps<void> {
    this.live("send a break on").isInBreak = true;
  }

  endBreak(): undefined {
    this.live("send a break on").isInBreak = false;
  }

  lineErrors(): LineErrors {
    const { toPort } = this.live("count the line errors of");
    toPort.catchUp();
    return { ...this.errors, overrun: toPort.overruns, breaks: 0 };
  }

  closeRead(): void {
    if (this.link.uart === this) this.link.disconnect(this.settings.hangUpOnClose);
  }

  private live(operation: string): SerialLink {
    if (this.connection.isLive && this.link.uart === this) return this.link;
    throw this.unplugged ??= systemError(-ERRNO.EIO, operation, this.path, HUNG_UP);
  }
}
