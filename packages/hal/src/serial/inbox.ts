import { type Context, PENDING, type Poll, Waker } from "@pendant/futures";
import type { DeviceError } from "../errors.ts";
import { Arrivals } from "./arrivals.ts";

const NOTHING: Uint8Array = new Uint8Array(0);

/** Input that arrives in the background, with its pauses, until a read takes it. */
export class Inbox {
  /** How many bytes it holds. */
  size = 0;
  private bytes = NOTHING;
  private failure: DeviceError | undefined = undefined;
  private readonly reader = new Waker();
  private readonly arrivals: Arrivals;
  private readonly reason: string;

  /** `isListening` says whether new input would be put in at the event loop's next turn. */
  constructor(path: string, isListening: () => boolean) {
    this.reason = `input from ${path}`;
    this.arrivals = new Arrivals(() => {
      if (isListening()) this.arrivals.checkAfterHostTurn();
      return false;
    });
  }

  /** Whether a read is waiting. */
  get isAwaited(): boolean {
    return !this.reader.isEmpty;
  }

  /** Adds at least one byte. It may keep `chunk`, but never writes to it. */
  put(chunk: Uint8Array): void {
    const { bytes, size } = this;
    this.arrivals.note(chunk.length, this.reader.isEmpty);
    this.size += chunk.length;
    if (size === 0) this.bytes = chunk;
    else {
      if (this.size > bytes.length) (this.bytes = new Uint8Array(2 * this.size)).set(bytes);
      this.bytes.set(chunk, size);
    }
    this.reader.wake();
  }

  /** Has reads throw `failure`, once they have taken what came before it. */
  fail(failure: DeviceError): void {
    this.failure ??= failure;
    this.reader.wake();
  }

  /** As `Source.pollRead`. */
  poll(cx: Context): Poll<Uint8Array> {
    if (this.size === 0 && this.failure === undefined) {
      this.reader.store(cx, this.reason);
      return PENDING;
    }
    this.reader.clear();
    if (this.size === 0) throw this.failure;
    return this.take();
  }

  /** Gives all that it holds. */
  take(): Uint8Array {
    const { bytes, size } = this;
    this.arrivals.trim(size);
    this.bytes = NOTHING;
    this.size = 0;
    return size === bytes.length ? bytes : bytes.subarray(0, size);
  }

  /** As `Source.cancelRead`. */
  cancel(): void {
    this.reader.clear();
  }

  /** As `Source.findPause`. */
  findPause(unread: number, ms: number): number | undefined {
    return this.arrivals.find(unread, ms, this.size);
  }

  /** Drops what it holds, and stops timing the input. */
  close(): void {
    this.take();
    this.arrivals.stop();
  }
}
