import type { Context, Poll } from "@pendant/futures";
import type { Connection } from "@pendant/streams/net";
import { show } from "../../arguments.ts";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import { changed, initialSettings, type SerialSettings, SETTING_NAMES } from "../settings.ts";
import type { Uart } from "../uart.ts";
import { Link, WRITE_AHEAD } from "./link.ts";

/** Any server has room for this much, so the kernel need not be asked where it is. */
const SMALL_OUTPUT = 4096;
/** Longer than a reading of the kernel's queue is reused. */
const BACKLOG_CHECK_MS = 250;

/** A port whose server passes bytes and nothing else. */
export class TcpUart extends Link implements Uart {
  readonly isFlowStopped = false;
  /** A server's window opens by whole segments. */
  readonly largestStep = 2048;
  private readonly closeTimeout: number;
  /** Whether a close has seen output in the kernel. */
  private isBacklogged = false;
  /** Whether the connection broke while flushed output was on its way. */
  private isCutShort = false;

  constructor(
    path: string,
    connection: Connection,
    settings: SerialSettings,
    closeTimeout: number,
  ) {
    super(path, connection, settings);
    this.closeTimeout = closeTimeout;
  }

  /** Throws unless `settings` are the defaults. The rate is taken on trust, as one must be given. */
  static checkSettings(path: string, settings: SerialSettings): void {
    requireSame("open", path, initialSettings({ baudRate: settings.baudRate }), settings);
  }

  protected receive(chunk: Uint8Array): void {
    this.deliver(chunk);
  }

  override discardInput(): void {
    super.discardInput();
    if (this.connection.isOpen) this.connection.discardInput();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    this.check();
    if (!this.hasRoom()) return this.waitToWrite(cx);
    const data = bytes.length > WRITE_AHEAD ? bytes.subarray(0, WRITE_AHEAD) : bytes;
    this.send(data);
    this.check();
    this.sent += data.length;
    this.wire.add(data.length, this.byteTime);
    return data.length;
  }

  queued(): number {
    const { connection } = this;
    if (this.hasLostOutput || this.isCutShort || connection.state === "failed") this.check();
    if (this.failure !== undefined) return 0;
    // A socket reports room only in large steps, which a close would take for a stall.
    const { unsent } = connection;
    return unsent > 0 && this.isClosing ? unsent + connection.kernelBacklog() : unsent;
  }

  /** Some servers always end with a reset, so one counts as a loss only with a sign of that. */
  protected override end(failure: DeviceError): void {
    const isOnItsWay = this.isBacklogged || this.wire.bytesLeft(this.byteTime) > SMALL_OUTPUT;
    this.isCutShort ||= failure.cause !== undefined && isOnItsWay;
    super.end(failure);
  }

  protected override *untilDelivered(): Steps<void> {
    if (this.sent > SMALL_OUTPUT) yield* this.untilKernelIsEmpty();
    if (this.isCutShort) this.check();
  }

  private *untilKernelIsEmpty(): Steps<void> {
    for (let last, movedAt = 0; this.failure === undefined;) {
      // The end of the stream counts as one byte.
      const left = this.connection.kernelBacklog() - 1;
      if (left <= 0) return;
      this.isBacklogged = true;
      if (left !== last) movedAt = performance.now();
      const limit = this.closeTimeout + Math.min(left, this.largestStep) * this.byteTime;
      if (performance.now() - movedAt > limit) {
        const reason =
          `the server has taken nothing for ${this.closeTimeout} ms, so ${left} bytes ` +
          "were not sent. Check its flow control, or raise closeTimeout. The port is closed now.";
        const { path } = this;
        this.discardOutput();
        throw new DeviceError({ kind: "timeout", operation: "finish writing to", path, reason });
      }
      last = left;
      yield* this.untilHungUp(BACKLOG_CHECK_MS);
    }
  }

  // deno-lint-ignore require-yield
  *configure(changes: Partial<SerialSettings>): Steps<void> {
    requireSame("configure", this.path, this.settings, changed(this.settings, changes));
    this.check();
  }

  setSignals(): never {
    throw unsupported("set the modem lines of", this.path);
  }

  getSignals(): never {
    throw unsupported("read the modem lines of", this.path);
  }

  nextSignals(): never {
    return this.getSignals();
  }

  startBreak(): never {
    throw unsupported("send a break on", this.path);
  }

  endBreak(): undefined {}

  lineErrors(): never {
    throw unsupported("count the line errors of", this.path);
  }
}

function requireSame(
  operation: string,
  path: string,
  settings: SerialSettings,
  wanted: SerialSettings,
): void {
  // RS-485 control that is off is the same as none.
  const name = SETTING_NAMES.find((name) => (wanted[name] || false) !== (settings[name] || false));
  if (name === undefined) return;
  const remedy = `Set ${name} to ${show(wanted[name])} on the server and leave it out here, or use`;
  throw unsupported(operation, path, remedy);
}

function unsupported(operation: string, path: string, remedy = "Use"): DeviceError {
  const reason = `plain TCP carries only data. ${remedy} rfc2217:// if the server offers it.`;
  return new DeviceError({ kind: "unsupported", operation, path, reason });
}
