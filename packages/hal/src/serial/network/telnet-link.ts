import type { Context, Poll } from "@pendant/futures";
import { MAX_HOST_DELAY_MS } from "@pendant/futures/internal";
import type { Connection } from "@pendant/streams/net";
import { DeviceError, type DeviceErrorKind } from "../../errors.ts";
import type { Steps } from "../../steps.ts";
import type { SerialSettings } from "../settings.ts";
import { COMMAND, FROM_SERVER } from "./com-port.ts";
import { turnedAwayError } from "./errors.ts";
import { HeldCommands } from "./held-commands.ts";
import { Link, MAX_UNSENT, READ_AHEAD, WRITE_AHEAD } from "./link.ts";
import { MARK, Marks } from "./marks.ts";
import { COM_PORT, Negotiation, TIMING_MARK } from "./negotiation.ts";
import { DO, escape, TelnetParser, WILL, WONT } from "./telnet.ts";

/** The most input that is held to get at an answer behind it. More than two kernels hold. */
const MAX_READ_AHEAD = 16 * 1024 * 1024;
/** The most that a server may send before it has agreed to RFC 2217. */
const MAX_GREETING = 64 * 1024;

/**
 * A mark follows about this much wire time, and output waits while `WINDOW` are unanswered. So
 * little is on its way that commands act promptly, and a close can tell a slow server from a dead one.
 */
const MARK_MS = 100;
const MIN_MARK_BYTES = 256;
const WINDOW = 16;
/** The most that a server is taken to hold, of what it has confirmed. */
const SERVER_BUFFER = 16 * 1024;

const SENDS_DATA = "the server sends data, and has not agreed to RFC 2217.";
const ECHOES = "the server only sends back what it is sent, as a device that echoes does.";
const USE_TCP = "Turn RFC 2217 on at the server, or open the port with tcp://.";

/** A link that carries data and the commands of RFC 2217, in order, over Telnet. */
export abstract class TelnetLink extends Link {
  protected readonly serverTimeout: number;
  private readonly negotiation = new Negotiation();
  /** Undefined until the server has answered the trial marks, as some never do. */
  private marks: Marks | undefined = undefined;
  /** Two, since a server may take the first for an option that is then on. */
  private trialMarks = 2;
  /** The marks whose answers a flush is waiting for, and before which input is stale. */
  private flushMark = 0;
  private purgeMark = 0;
  /** Whether the server has asked for a pause. */
  private isSuspended = false;
  private readonly held = new HeldCommands();
  /** No command waits any longer for this mark, or an earlier one. */
  private waivedMark = 0;
  /** Limits the wait of held commands for a mark, and keeps the process alive to send them. */
  private holdLimit: ReturnType<typeof setTimeout> | undefined = undefined;
  private received = 0;
  private hasAskedForMark = false;
  private readonly parser: TelnetParser = new TelnetParser({
    onData: (bytes) => this.isAnswered(this.purgeMark) && this.deliver(bytes),
    onNegotiation: (verb, option) => this.receiveNegotiation(verb, option),
    onSubnegotiation: ([option, code, ...value]) => {
      if (option !== COM_PORT) return;
      // An echo would seem to agree to everything. No server has both of these habits of a client.
      if (code < FROM_SERVER && this.hasAskedForMark) this.endAsPlainTcp(ECHOES);
      else this.receiveComPort(code % FROM_SERVER, value);
    },
    onOverflow: () => {
      const reason = "the server sent a command with no end.";
      if (this.negotiation.hasComPort) this.end(this.error("disconnected", "read from", reason));
      else this.endAsPlainTcp(SENDS_DATA);
    },
  });

  constructor(path: string, connection: Connection, settings: SerialSettings, timeout: number) {
    super(path, connection, settings);
    this.serverTimeout = timeout;
  }

  /** Takes an answer or a notice of the server's, which has a value. */
  protected abstract receiveCommand(code: number, value: readonly number[]): void;

  get isFlowStopped(): boolean {
    return this.isSuspended;
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    this.check();
    const { marks, byteTime } = this;
    const isWindowFull = marks !== undefined && marks.unanswered >= WINDOW;
    const isHeld = this.isSuspended || this.held.length > 0;
    if (isHeld || isWindowFull && !this.isDeaf || !this.hasRoom()) return this.waitToWrite(cx);
    const stride = Math.min(Math.max(Math.floor(MARK_MS / byteTime), MIN_MARK_BYTES), WRITE_AHEAD);
    const data = bytes.length > stride ? bytes.subarray(0, stride) : bytes;
    this.send(escape(data, this.negotiation.isOutputBinary));
    this.check();
    this.sent += data.length;
    this.wire.add(data.length, byteTime);
    marks?.noteData(data.length);
    if (marks !== undefined && marks.unmarked >= stride && !isWindowFull) this.mark();
    return data.length;
  }

  /** What the server has not confirmed, or if that is more, what cannot have left its UART yet. */
  queued(): number {
    const { marks } = this;
    const onWire = this.wire.bytesLeft(this.byteTime);
    if (marks?.unconfirmed === 0) return this.failure === undefined ? onWire : 0;
    if (this.hasLostOutput || marks !== undefined) this.check();
    if (marks === undefined || this.isDeaf) return this.unconfirmable(onWire);
    this.flushMark = marks.unmarked > 0 ? this.mark() : marks.asked;
    this.schedule();
    return Math.max(marks.unconfirmed, onWire);
  }

  /** Whether the server may have output that it has not sent. */
  protected get mayHoldOutput(): boolean {
    return this.wire.msLeft > 0 || (this.marks?.unconfirmed ?? 0) > 0;
  }

  protected override get readAhead(): number {
    const awaitsAnswer = this.waits > 0 || !this.writer.isEmpty ||
      !this.isAnswered(this.flushMark) || this.holdLimit !== undefined;
    return awaitsAnswer ? MAX_READ_AHEAD : READ_AHEAD;
  }

  protected receive(chunk: Uint8Array): void {
    this.received += chunk.length;
    this.parser.push(chunk);
    if (this.negotiation.hasComPort === undefined && this.received > MAX_GREETING) {
      this.endAsPlainTcp(SENDS_DATA);
    }
    if (this.isDeaf) this.notify();
  }

  /** Agrees on RFC 2217, then runs `setUp`. If either fails or is dropped, it drops the connection. */
  protected *negotiate(setUp: () => Steps<void>): Steps<void> {
    let isOpen = false;
    try {
      yield* this.agree();
      yield* setUp();
      isOpen = true;
    } catch (error) {
      const { failure } = this;
      const isTurnedAway = error === failure && failure?.kind === "disconnected";
      throw isTurnedAway ? turnedAwayError(this.inbox.take(), failure) : error;
    } finally {
      if (!isOpen) this.abort();
    }
  }

  /** Sends `commands` after all that was sent before. A loss is not thrown: see `check`. */
  protected sendCommands(commands: readonly number[], afterMark = 0): void {
    if (commands.length === 0 || this.failure !== undefined) return;
    this.held.add(commands, afterMark);
    if (this.held.length > MAX_UNSENT) this.overflow();
    else this.release();
  }

  /**
   * As `sendCommands`, but only once the server has taken the data so far, if it can say. pyserial's
   * acts on a command before the data that came in the same chunk.
   */
  protected sendAfterData(commands: readonly number[]): void {
    const { marks } = this;
    if (!marks?.unconfirmed) return this.sendCommands(commands);
    this.sendCommands(commands, marks.unmarked > 0 ? this.mark() : marks.asked);
    if (this.held.length === 0 || this.failure !== undefined) return;
    const ms = Math.min(this.serverTimeout, MAX_HOST_DELAY_MS);
    this.holdLimit ??= setTimeout(() => this.stopHolding(), ms);
    this.schedule();
  }

  /** Sends the commands that `sendAfterData` is holding. */
  protected stopHolding(): void {
    this.waivedMark = this.marks?.asked ?? 0;
    this.endHoldLimit();
    this.release();
    this.notify();
  }

  protected override end(failure: DeviceError): void {
    this.endHoldLimit();
    super.end(failure);
  }

  /** Waits until the server has taken all that was sent, if it can say. */
  protected *untilTaken(operation: string): Steps<void> {
    const mark = this.mark();
    const reason = "a serial server to take a command";
    const isTaken = yield* this.until(reason, this.serverTimeout, () => this.isAnswered(mark));
    this.check();
    if (!isTaken) throw this.silence(operation);
  }

  /** Sends a purge, and drops what the server sent before it took that. */
  protected dropInputUntil(purge: readonly number[]): void {
    const { marks } = this;
    // One that waited behind output would take input that came long after the call.
    if (this.isFlowStopped || this.connection.unsent >= WRITE_AHEAD) return;
    if (marks !== undefined && marks.unanswered >= WINDOW) return;
    this.sendCommands(purge);
    this.purgeMark = this.mark();
  }

  protected error(kind: DeviceErrorKind, operation: string, reason: string): DeviceError {
    return new DeviceError({ kind, operation, path: this.path, reason });
  }

  /** The error for an answer that has not come in time. */
  protected silence(operation: string, advice = ""): DeviceError {
    const reason = this.isDeaf
      ? `the server's answer is behind ${this.inbox.size} bytes of input. Read or discard them.`
      : `the server has not answered for ${this.serverTimeout} ms. Check the network and the ` +
        `port's flow control, or raise serverTimeout. ${advice}`.trimEnd();
    return this.error("timeout", operation, reason);
  }

  private release(): void {
    if (this.isSuspended || this.held.length === 0) return;
    const due = this.held.take(Math.max(this.marks?.answered ?? 0, this.waivedMark));
    if (due.length > 0) this.send(due);
    if (this.held.length === 0) this.endHoldLimit();
  }

  private endHoldLimit(): void {
    clearTimeout(this.holdLimit);
    this.holdLimit = undefined;
  }

  /** Whether unread input keeps the server's answers from being heard. */
  private get isDeaf(): boolean {
    return this.inbox.size >= MAX_READ_AHEAD;
  }

  /** `queued`, when the server's word cannot be had. */
  private unconfirmable(onWire: number): number {
    if (this.failure !== undefined) return 0;
    const { unsent } = this.connection;
    return unsent > 0 ? unsent : onWire;
  }

  private *agree(): Steps<void> {
    const { negotiation, serverTimeout } = this;
    this.sendCommands(negotiation.begin());
    const hasSaid = (): boolean => negotiation.hasComPort !== undefined;
    if (!(yield* this.until("a server to agree to RFC 2217", serverTimeout, hasSaid))) {
      const reason = `the server has not agreed to RFC 2217 within ${serverTimeout} ms. ${USE_TCP}`;
      throw this.error("timeout", "open", reason);
    }
    if (negotiation.hasComPort) return;
    throw this.error("unsupported", "open", `the server refuses RFC 2217. ${USE_TCP}`);
  }

  private endAsPlainTcp(sign: string): void {
    this.end(this.error("unsupported", "open", `${sign} ${USE_TCP}`));
  }

  /** Sends a mark, and gives its number. */
  private mark(): number {
    const { marks } = this;
    if (marks !== undefined) this.sendCommands(marks.next());
    return marks?.asked ?? 0;
  }

  private isAnswered(mark: number): boolean {
    return this.marks === undefined || this.marks.answered >= mark;
  }

  private receiveNegotiation(verb: number, option: number): void {
    const { marks, negotiation } = this;
    this.hasAskedForMark ||= verb === DO && option === TIMING_MARK;
    if (option !== TIMING_MARK || (verb !== WILL && verb !== WONT)) {
      const knewTelnet = negotiation.knowsTelnet;
      this.sendCommands(negotiation.receive(verb, option));
      if (negotiation.knowsTelnet && !knewTelnet) {
        this.sendCommands([...negotiation.askServer(), ...MARK, ...MARK]);
      }
      this.parser.isBinary = negotiation.isInputBinary;
    } else if (marks !== undefined) {
      marks.noteAnswer();
      this.wire.limitTo(marks.unconfirmed + SERVER_BUFFER, this.byteTime);
      this.release();
    } else if (--this.trialMarks === 0) this.marks = new Marks();
    this.notify();
  }

  private receiveComPort(code: number, value: readonly number[]): void {
    if (code === COMMAND.suspend || code === COMMAND.resume) {
      this.isSuspended = code === COMMAND.suspend;
      this.release();
    } else if (value.length > 0) this.receiveCommand(code, value);
    this.notify();
  }
}
