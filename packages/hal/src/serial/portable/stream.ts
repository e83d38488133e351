import { Buffer } from "node:buffer";
import { type Context, PENDING, type Poll, Waker } from "@pendant/futures";
import type { Source } from "@pendant/streams";
import { closedError, type DeviceError } from "../../errors.ts";
import { byteTime, type SerialSettings } from "../settings.ts";
import { TimedInbox } from "../timed-inbox.ts";
import type { OutputQueue } from "../uart.ts";
import { WireTime } from "../wire-time.ts";
import type { BindingPort } from "./binding.ts";
import { unplugError } from "./errors.ts";
import { noteClosing } from "./handle.ts";
import { unstalled } from "./promises.ts";
import { BindingReceiver, READ_AHEAD, type Receiver, TtyReceiver } from "./receivers.ts";

/** The most that one write carries, and about the most that a driver holds. */
const PIECE = 4096;
/** A drain blocks one of libuv's four threads, and the discard that ends a stuck one needs another. */
const MAX_DRAINS = 2;

let drains = 0;

/** The data of a port that the binding has opened, and the order of the calls that control it. */
export class BindingStream implements Source, OutputQueue {
  readonly isBackground = true;
  readonly mayOutrunRate = true;
  readonly isFlowStopped = false;
  readonly path: string;
  settings: SerialSettings;
  protected readonly port: BindingPort;
  protected readonly receiver: Receiver;
  /** One unplug is one error, so that `close` does not report it again. */
  protected failure: DeviceError | undefined = undefined;
  private readonly inbox: TimedInbox;
  private readonly writer = new Waker();
  private readonly wire = new WireTime();
  private controls: Promise<unknown> = Promise.resolve();
  /** How many things writes are waiting for. */
  private holds = 0;
  /** How many bytes are in the write under way, have been taken in all, and are known to have left. */
  private writing = 0;
  private written = 0;
  private drained = 0;
  private isDraining = false;

  /** Takes over `port`, unless this throws. */
  constructor(path: string, port: BindingPort, settings: SerialSettings) {
    this.path = path;
    this.port = port;
    this.settings = settings;
    const inbox: TimedInbox = this.inbox = new TimedInbox(path, () => inbox.size < READ_AHEAD);
    const onLoss = (cause?: unknown): void => {
      this.receiver.stop();
      inbox.fail(this.fail("read from", cause));
    };
    this.receiver = port.poller === undefined
      ? new BindingReceiver(port, inbox, onLoss)
      : new TtyReceiver(path, port.fd!, inbox, onLoss);
  }

  get byteTime(): number {
    return byteTime(this.settings);
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    if (this.inbox.size === 0) this.receiver.catchUp();
    const wasFull = this.inbox.size >= READ_AHEAD;
    const bytes = this.inbox.poll(cx);
    if (wasFull) this.receiver.catchUp();
    this.receiver.hold(bytes === PENDING);
    return bytes;
  }

  cancelRead(): void {
    this.inbox.cancel();
    this.receiver.hold(false);
  }

  findPause(unread: number, ms: number): number | undefined {
    return this.inbox.findPause(unread, ms);
  }

  /** The binding's own discard would take the output too, and come too late. */
  discardInput(): void {
    // The system holds no more than two inboxes do, and a device that never pauses must not hold us.
    for (let round = 0; round < 3; round++) {
      this.inbox.drop();
      this.receiver.catchUp();
    }
    this.inbox.drop();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    this.check();
    if (this.writing > 0 || this.holds > 0) {
      this.writer.store(cx, "room in a serial driver");
      return PENDING;
    }
    const piece = Buffer.from(bytes.subarray(0, PIECE));
    this.written += this.writing = piece.length;
    this.wire.add(piece.length, this.byteTime);
    void unstalled(this.port.write(piece)).catch((cause) => {
      // A purge cuts a write short.
      if (this.drained < this.written) this.fail("write to", cause);
    }).then(() => {
      this.writing = 0;
      this.wire.limitTo(PIECE, this.byteTime);
      this.writer.wake();
    });
    return piece.length;
  }

  queued(): number {
    if (this.drained === this.written) return 0;
    this.check();
    if (this.writing === 0 && !this.isDraining && drains < MAX_DRAINS) this.drain();
    return Math.max(this.writing, this.isDraining ? 1 : 0, this.wire.bytesLeft(this.byteTime));
  }

  cancelWrite(): void {
    this.writer.clear();
  }

  purgeOutput(): void {
    if (this.drained === this.written) return;
    this.drained = this.written;
    this.wire.limitTo(0, this.byteTime);
    // It fails only after an unplug, which has discarded the output already.
    this.control(() => this.purge()).catch(() => {});
  }

  discardOutput(): void {
    this.cancelWrite();
    this.purgeOutput();
  }

  closeRead(): Promise<void> {
    this.receiver.stop();
    this.inbox.close();
    const wasUnplugged = this.failure !== undefined;
    this.failure = closedError("use", this.path);
    const closed = this.control(() => this.port.close()).catch((cause) => {
      if (!wasUnplugged) throw unplugError("close", this.path, cause);
    });
    noteClosing(this.path, closed);
    return closed;
  }

  /** Throws if the port is unplugged or closed. */
  protected check(): void {
    if (this.failure !== undefined) throw this.failure;
  }

  /** Makes a call after those before it, and before any later write. */
  protected control<T>(call: () => Promise<T>): Promise<T> {
    const release = this.holdWrites();
    const result = this.controls.then(call);
    this.controls = result.then(release, release);
    return result;
  }

  /** Holds back writes until the result is called. */
  protected holdWrites(): () => void {
    this.holds++;
    return () => {
      if (--this.holds === 0) this.writer.wake();
    };
  }

  protected fail(operation: string, cause: unknown): DeviceError {
    this.writer.wake();
    return this.failure ??= unplugError(operation, this.path, cause);
  }

  private async purge(): Promise<void> {
    const { port } = this;
    // Stopping the poller fails a write that waits for room, which this one may not have begun to.
    while (port.poller !== undefined && this.writing > 0) {
      port.poller.stop();
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    this.receiver.prepareForFlush();
    await port.flush();
  }

  private drain(): void {
    const { written } = this;
    this.isDraining = true;
    drains++;
    void this.port.drain().then(() => {
      this.drained = Math.max(this.drained, written);
      this.wire.limitTo(this.written - written, this.byteTime);
    }, (cause) => void this.fail("flush", cause)).then(() => {
      this.isDraining = false;
      drains--;
    });
  }
}
