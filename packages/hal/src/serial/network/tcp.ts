import type { Context, Poll } from "@pendant/futures";
import type { Connection } from "@pendant/streams/net";
import { show } from "../../arguments.ts";
import { DeviceError } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import { changed, initialSettings, type SerialSettings, SETTING_NAMES } from "../settings.ts";
import type { Uart } from "../uart.ts";
import { Link, READ_AHEAD, WRITE_AHEAD } from "./link.ts";

/** Any server has room for this much, so a close does not wait to hear that it has arrived. */
const SMALL_OUTPUT = 4096;
/** The most that a close allows for output that the line, by its rate, is still sending. */
const MAX_WIRE_WAIT_MS = 60_000;
/** Input that was held back has all come once two spans this long bring no more than the line can. */
const STALE_CHECK_MS = 50;
const MAX_STALE_CHECKS = 40;

/** A port whose server passes bytes and nothing else. */
export class TcpUart extends Link implements Uart {
  readonly isFlowStopped = false;
  /** A server's window opens by whole segments. */
  readonly largestStep = 2048;
  private readonly closeTimeout: number;
  /** When a close began, or last saw the socket take output. */
  private movedAt = 0;
  /** Whether a close has found the server slow to hang up. */
  private isBacklogged = false;
  /** While input that TCP had held back is being dropped: how much has come since the last check. */
  private stale: number | undefined = undefined;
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

  /** A socket shows nothing of a slow server's progress, so a close goes by the line's rate. */
  get isFinishing(): boolean {
    return this.wireWait > 0;
  }

  protected receive(chunk: Uint8Array): void {
    if (this.stale === undefined) this.deliver(chunk);
    else this.stale += chunk.length;
  }

  override discardInput(): void {
    if (this.inbox.size > READ_AHEAD / 2) this.dropHeldBackInput();
    super.discardInput();
    if (this.connection.isOpen) this.connection.discardInput();
  }

  override beginClosing(): void {
    this.movedAt = performance.now();
    super.beginClosing();
  }

  hurry(): void {
    this.isHurried = true;
    this.notify();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    this.check();
    // The answer to a write would be dropped with the stale input.
    if (this.stale !== undefined && !this.isClosing || !this.hasRoom()) return this.waitToWrite(cx);
    if (this.isClosing) this.movedAt = performance.now();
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
    return this.failure === undefined ? connection.unsent : 0;
  }

  /** Some servers always end with a reset, so one counts as a loss only with a sign of that. */
  protected override end(failure: DeviceError): void {
    const isOnItsWay = this.isBacklogged || this.wire.bytesLeft(this.byteTime) > SMALL_OUTPUT;
    this.isCutShort ||= failure.cause !== undefined && isOnItsWay;
    super.end(failure);
  }

  /** Only its hanging up, which follows the end of the output, shows that a server has it all. */
  protected override *untilDelivered(): Steps<void> {
    if (this.sent > SMALL_OUTPUT && this.failure === undefined) {
      this.isBacklogged = true;
      const ms = Math.ceil(this.wireWait + this.closeTimeout);
      yield* this.untilHungUp(ms);
      if (this.failure === undefined) throw this.giveUp(ms);
    }
    if (this.isCutShort) this.check();
  }

  private get wireWait(): number {
    const allowed = this.movedAt + MAX_WIRE_WAIT_MS - performance.now();
    return Math.max(Math.min(this.wire.msLeft, allowed), 0);
  }

  private giveUp(ms: number): DeviceError {
    // A line that may only be slow is left to finish.
    if (this.wire.msLeft === 0) this.discardOutput();
    const [when, remedy] = this.isHurried
      ? ["by the time that its task had to stop", ""]
      : [`within ${ms} ms`, ", or raise closeTimeout"];
    const reason = `the server has not hung up ${when}, so the last of the output may not ` +
      `have arrived. Check its flow control${remedy}. The port is closed now.`;
    const { path } = this;
    return new DeviceError({ kind: "timeout", operation: "finish writing to", path, reason });
  }

  /** Drops the input until it has slowed to the line's rate. */
  private dropHeldBackInput(): void {
    this.stale = 0;
    let [checks, calmChecks] = [0, 0];
    const timer = setInterval(() => {
      calmChecks = this.stale! <= 2 * STALE_CHECK_MS / this.byteTime + 1 ? calmChecks + 1 : 0;
      this.stale = 0;
      if (calmChecks < 2 && ++checks < MAX_STALE_CHECKS) return;
      clearInterval(timer);
      this.stale = undefined;
      this.notify();
    }, STALE_CHECK_MS).unref();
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
