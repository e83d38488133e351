import {
  CallbackContext,
  type Context,
  type Future,
  FutureList,
  PENDING,
  type Poll,
  runInBackground,
  systemClock,
  timeoutOr,
  waitUntil,
  Waker,
} from "@pendant/futures";
import type { Bytes, ReadResult, Source } from "@pendant/streams";
import type { Connection } from "@pendant/streams/net";
import { closedError, DeviceError } from "../../errors.ts";
import { Stepper, type Steps } from "../../steps.ts";
import { byteTime, type SerialSettings } from "../settings.ts";
import { TimedInbox } from "../timed-inbox.ts";
import { WireTime } from "../wire-time.ts";
import { lossError } from "./errors.ts";

/** The most that is taken from the socket while nobody is reading. TCP holds back the rest. */
export const READ_AHEAD = 256 * 1024;
/** The most data that is given to the socket at once, or while it still holds this much. */
export const WRITE_AHEAD = 64 * 1024;
/** The most that may wait to be sent. Only commands can come near it. */
export const MAX_UNSENT = 1024 * 1024;

/** How long a close waits for the server to hang up too, which frees its port for the next open. */
const HANG_UP_MS = 250;
const MAX_HANG_UP_MS = 2000;

/**
 * The connection to a port's server. It reads in the background, so that input is timed as it comes
 * and the server is heard while the program is not reading.
 */
export abstract class Link implements Source {
  readonly isBackground = true;
  readonly readsOnlyAhead = true;
  readonly mayOutrunRate = true;
  readonly path: string;
  settings: SerialSettings;
  protected readonly connection: Connection;
  protected readonly inbox: TimedInbox;
  protected readonly wire = new WireTime();
  /** The write that is waiting. */
  protected readonly writer = new Waker();
  /** How many bytes of data it has sent. One that has only listened ends cleanly at an abort. */
  protected sent = 0;
  /** How many calls of `listen` are waiting. */
  protected waits = 0;
  /** One loss is one error, so that `close` does not report it again. */
  protected failure: DeviceError | undefined = undefined;
  /** Whether output was waiting for the socket when the connection was lost. */
  protected hasLostOutput = false;
  protected isClosing = false;
  /** Whether a close is to wait no longer for the server to hang up. */
  protected isHurried = false;
  private readonly waiters = new FutureList();
  private readonly cx: CallbackContext;
  private reading: Future<ReadResult<Bytes>> | undefined = undefined;
  private flushing: Future<unknown> | undefined = undefined;
  private isScheduled = false;
  private hasEnded = false;
  private isAborted = false;

  /** Takes over `connection`. */
  constructor(path: string, connection: Connection, settings: SerialSettings) {
    this.path = path;
    this.connection = connection;
    this.settings = settings;
    this.inbox = new TimedInbox(path, () => this.reading !== undefined || this.hasEnded);
    this.cx = new CallbackContext(path, () => this.schedule());
    this.cx.fixedClock = systemClock;
    this.schedule();
  }

  /** Takes over a chunk from the socket. It must not throw. */
  protected abstract receive(chunk: Uint8Array): void;

  /** How much input may be held at present. */
  protected get readAhead(): number {
    return READ_AHEAD;
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    if (this.reading === undefined) this.schedule();
    const bytes = this.inbox.poll(cx);
    if (bytes === PENDING) this.connection.ref();
    else this.holdProcess();
    return bytes;
  }

  cancelRead(): void {
    this.inbox.cancel();
    this.holdProcess();
  }

  findPause(unread: number, ms: number): number | undefined {
    return this.inbox.findPause(unread, ms);
  }

  discardInput(): void {
    this.inbox.drop();
    this.schedule();
  }

  cancelWrite(): void {
    this.writer.clear();
    this.holdProcess();
  }

  discardOutput(): void {
    this.isAborted = true;
    this.cancelWrite();
  }

  /** Drops the input from now on. A server that cannot send may have stopped reading. */
  beginClosing(): void {
    this.isClosing = true;
    this.inbox.close();
    this.notify();
    this.schedule();
  }

  closeRead(): void | PromiseLike<void> {
    this.beginClosing();
    return this.isAborted ? this.abort() : new Stepper(() => this.hangUp());
  }

  /** Drops the connection at once, and fails whatever waits for it. */
  abort(): void {
    this.inbox.close();
    this.end(closedError("use", this.path));
  }

  /** Keeps `bytes` for a read. */
  protected deliver(bytes: Uint8Array): void {
    if (!this.isClosing) this.inbox.put(bytes);
  }

  /** Queues a copy of `bytes`. A loss is not thrown: see `check`. */
  protected send(bytes: Uint8Array): void {
    if (this.failure !== undefined) return;
    try {
      if (this.connection.tryWrite(bytes).status !== "accepted") this.overflow();
    } catch (error) {
      this.noteWriteFailure(error);
    }
  }

  /** Gives up on a server that has let `MAX_UNSENT` bytes pile up. */
  protected overflow(): void {
    const reason = "the server has stopped taking commands, so the connection was dropped.";
    this.end(new DeviceError({ kind: "disconnected", operation: "use", path: this.path, reason }));
  }

  /** Throws if the connection is lost or closed. */
  protected check(): void {
    // A send that failed in the background is thrown by the next.
    if (this.connection.state === "failed") this.send(Uint8Array.of());
    if (this.failure !== undefined) throw this.failure;
  }

  /** Whether the socket can take more data. If not, `writer` is woken when it can. */
  protected hasRoom(): boolean {
    if (this.connection.unsent < WRITE_AHEAD) return true;
    this.flushing ??= this.connection.flush();
    return false;
  }

  protected waitToWrite(cx: Context): typeof PENDING {
    this.writer.store(cx, "a serial server to take output");
    this.schedule();
    return PENDING;
  }

  /**
   * Waits for what the server sends to make `isDone` true, and says whether it did within `ms`.
   * A loss or a close ends the wait, and is thrown.
   */
  protected *until(reason: string, ms: number, isDone: () => boolean): Steps<boolean> {
    yield* this.listen(reason, ms, () => isDone() || this.isClosing);
    if (isDone()) return true;
    if (this.isClosing) throw closedError("use", this.path);
    this.check();
    return false;
  }

  /** Waits up to `ms` for the connection to end. */
  protected untilHungUp(ms: number): Steps<void> {
    return this.listen("a serial server to hang up", ms, () => this.isHurried);
  }

  /** Last in a close, waits for output that a flush did not cover, and throws if that is lost. */
  protected *untilDelivered(): Steps<void> {}

  /** Has whatever is waiting look again. */
  protected notify(): void {
    this.writer.wake();
    this.waiters.resolveAll();
  }

  /** Has the background look again at how much to read, and at whether anybody is waiting. */
  protected schedule(): void {
    if (!this.isScheduled && !this.hasEnded) runInBackground(this.pump);
    this.isScheduled = true;
  }

  /** Drops the connection. Reads throw `failure` after the input that is held. */
  protected end(failure: DeviceError): void {
    if (this.hasEnded) return;
    const { connection } = this;
    this.hasEnded = true;
    this.hasLostOutput ||= connection.unsent > 0 || connection.state === "failed";
    this.inbox.fail(this.failure ??= failure);
    this.reading?.drop();
    this.flushing?.drop();
    this.reading = this.flushing = undefined;
    // The kernel would go on sending discarded output, for a stalled device to act on much later.
    if (this.isAborted && this.sent > 0) connection.reset();
    else connection.writer.close().drop();
    connection.abort();
    this.notify();
  }

  /** Hears the server until `isDone`, the end of the connection, or `ms`. */
  private *listen(reason: string, ms: number, isDone: () => boolean): Steps<void> {
    const check = (): Poll<void> => isDone() || this.failure !== undefined ? undefined : PENDING;
    this.waits++;
    this.schedule();
    try {
      yield timeoutOr(waitUntil({ waiters: this.waiters, reason, check }), ms, undefined);
    } finally {
      this.waits--;
      this.holdProcess();
    }
  }

  private readonly pump = (): void => {
    this.isScheduled = false;
    this.pumpOutput();
    while (!this.hasEnded && (this.reading !== undefined || this.inbox.size < this.readAhead)) {
      const chunk = this.pollChunk();
      if (chunk === undefined) break;
      this.receive(chunk);
    }
    this.holdProcess();
  };

  private pollChunk(): Uint8Array | undefined {
    try {
      const result = (this.reading ??= this.connection.read()).pend(this.cx);
      if (result === PENDING) return undefined;
      this.reading = undefined;
      if (result.status === "data") return result.data;
      this.end(lossError("read from", this.path));
    } catch (error) {
      this.end(lossError("read from", this.path, error));
    }
  }

  private pumpOutput(): void {
    try {
      if (this.flushing === undefined || this.flushing.pend(this.cx) === PENDING) return;
      this.writer.wake();
    } catch (error) {
      this.noteWriteFailure(error);
    }
    this.flushing = undefined;
  }

  /** The connection stays, for the input that came before. */
  private noteWriteFailure(cause: unknown): void {
    this.failure ??= lossError("write to", this.path, cause);
    this.hasLostOutput = true;
    this.notify();
  }

  /** The background read holds the process only on behalf of somebody who is waiting. */
  private holdProcess(): void {
    if (this.inbox.isAwaited || this.waits > 0 || !this.writer.isEmpty) this.connection.ref();
    else this.connection.unref();
  }

  /** Closing a socket under input resets it, which could cost the server the last output. */
  private *hangUp(): Steps<void> {
    try {
      // Some servers drop what their device has not taken when a client leaves.
      if (this.wire.msLeft > 0) yield* this.untilHungUp(Math.min(this.wire.msLeft, HANG_UP_MS));
      if (this.failure === undefined) this.connection.writer.close().drop();
      yield* this.untilHungUp(Math.min(HANG_UP_MS + this.wire.msLeft, MAX_HANG_UP_MS));
      yield* this.untilDelivered();
    } finally {
      this.abort();
    }
  }
}
