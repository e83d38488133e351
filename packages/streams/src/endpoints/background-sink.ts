import { type Context, PENDING, type Poll, systemClock } from "@pendant/futures";
import type { Sink } from "../endpoint.ts";
import { KIB, MAX_SEND } from "../options.ts";
import { BackgroundCall } from "./background-call.ts";

const MIN_SIZE = 256;
/** How long one send should take, so that a slow stream is seen to move. */
const TARGET_MS = 250;

/** A sink with one write in flight. Meanwhile the writer gathers small writes into the next. */
export abstract class BackgroundSink implements Sink {
  readonly isBackground = true;
  protected readonly call: BackgroundCall<number, Uint8Array>;
  /** The most to send at once, which follows the stream's pace. At first, 2 s at 9,600 baud. */
  private size = 2 * KIB;
  private length = 0;
  private startedAt = 0;

  constructor(reason: string) {
    this.call = new BackgroundCall(reason, (bytes) => this.send(this.portion(bytes)));
  }

  /** Writes some of a `portion`, and says how many, here or through `call`. */
  protected abstract send(bytes: Uint8Array<ArrayBuffer>): PromiseLike<number> | void;

  /**
   * As many of `bytes` as one `send` should get. It is a copy, since a stream may keep what it is
   * given. A sink that keeps nothing needs none: a writer leaves `bytes` alone until it has a count.
   */
  protected portion(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    return bytes.slice(0, this.nextLength(bytes));
  }

  /** How many of `bytes` the send that starts now should get. */
  protected nextLength(bytes: Uint8Array): number {
    this.length = Math.min(bytes.length, this.size);
    if (this.length >= MIN_SIZE) this.startedAt = systemClock.now();
    return this.length;
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const count = this.call.poll(cx, bytes);
    if (count !== PENDING && this.length >= MIN_SIZE) this.resize();
    return count;
  }

  private resize(): void {
    const elapsed = systemClock.now() - this.startedAt;
    if (this.length < this.size && elapsed < TARGET_MS) return;
    const fitting = Math.floor(this.length * TARGET_MS / elapsed);
    this.size = Math.max(Math.min(fitting, 4 * this.size, MAX_SEND), MIN_SIZE);
  }
}
