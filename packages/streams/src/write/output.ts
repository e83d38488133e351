import { type Context, FutureList, PENDING, runningTask } from "@pendant/futures";
import { backgroundContext } from "../background.ts";
import { ByteQueue } from "../byte-queue.ts";
import type { Charset } from "../charset.ts";
import { type Direction, settle } from "../closing.ts";
import { CATCH_UP_MS } from "../deadline.ts";
import type { Sink } from "../endpoint.ts";
import { StreamError } from "../errors.ts";
import { outsideTask } from "../outside-task.ts";
import { RefusedWrites, Undelivered } from "./losses.ts";
import { type WriterOptions, writerSettings } from "../options.ts";

const IS_CLOSED = "This writer is closed.";

/** The stages of a writer's life. */
export type WriterState = "open" | "closing" | "closed" | "failed";

/** A write or a flush that is waiting behind earlier ones. */
export interface Request {
  /** For a flush, the value that `sent` must reach. */
  readonly target: number;
  /** Takes effect if it can, and says whether it did. If so it has left `requests`. */
  tryProceed(): boolean;
}

/** The state behind a `Writer`: accepted bytes, and the requests behind them. */
export class Output implements Direction {
  /** Writes and flushes, in the order of their calls. */
  readonly requests: FutureList<Request> = new FutureList();
  /** Flushes whose earlier writes have all been accepted. */
  readonly flushes: FutureList<Request> = new FutureList();
  /** Resolved at each flush of the sink, and at its release. */
  readonly waiters: FutureList = new FutureList();
  readonly sink: Sink;
  readonly timeout: number;
  readonly capacity: number;
  readonly maxLength: number;
  readonly newline: string;
  /** The encoding of text, unless it is UTF-8. */
  charset: Charset | undefined;
  state: WriterState = "open";
  /** How many bytes the sink has taken. */
  sent = 0;
  /** What the waiting writes count for against `maxLength`. */
  waitingBytes = 0;
  isReleased = false;
  isAborted = false;
  /** Whether the process is about to exit, so that the sink is flushed without a request. */
  isExiting = false;
  /** Told when it begins to close, and when it is released. */
  onClose: (() => void) | undefined = undefined;
  /** Says whether the caller knows of a failure already, from the other half of a duplex. */
  isKnown: ((error: unknown, lostBytes: number) => boolean) | undefined = undefined;

  private readonly bytes = new ByteQueue();
  /** Accepted text that comes after `bytes`. Encoding many writes at once is far faster. */
  private text = "";
  /** The sink's context. It has the clock of the task that last wrote, which may be simulated. */
  private readonly cx = backgroundContext("a Writer", () => this.advance(), () => this.unblock());
  /** Whether the sink is being called, or has given `PENDING` and no wake since. */
  private isBlocked = false;
  /** The value of `sent` at the last flush of the sink. */
  private flushed = 0;
  private isFlushing = false;
  private isAdvancing = false;
  private isClosingSink = false;
  private failure: { error: unknown; lostBytes: number; isReported: boolean } | undefined;
  private undelivered: Undelivered | undefined = undefined;
  private refusals: RefusedWrites | undefined = undefined;

  constructor(sink: Sink, options: WriterOptions | undefined) {
    const { timeout, capacity, maxLength, newline, charset } = writerSettings(options, "Writer");
    this.charset = charset;
    this.timeout = timeout;
    this.capacity = capacity;
    this.maxLength = maxLength;
    this.newline = newline;
    this.sink = sink;
  }

  /** What has been accepted and not sent. */
  get queue(): ByteQueue {
    if (this.text !== "") this.bytes.appendText(this.text);
    this.text = "";
    return this.bytes;
  }

  /** Whether all that has been accepted has been sent and flushed. */
  get isFlushed(): boolean {
    return this.flushed === this.sent && this.queue.size === 0;
  }

  get catchUpTime(): number {
    return this.sink.isBackground ? CATCH_UP_MS : 0;
  }

  get progress(): number {
    return this.sent;
  }

  /** Accepts and sends `text` if it surely fits, at three bytes for each of its units. */
  tryAcceptText(text: string): boolean {
    const most = 3 * text.length;
    if (!this.requests.isEmpty || most > this.maxLength) return false;
    const fits = this.bytes.size + 3 * this.text.length + most <= this.capacity ||
      this.queue.size + most <= this.capacity;
    if (!fits) return false;
    this.text += text;
    if (!this.isBlocked) this.advance();
    else this.recordUndelivered(this.bytes.size + this.text.length);
    return true;
  }

  hasRoomFor(length: number): boolean {
    const size = this.queue.size;
    return size + length <= this.capacity || size === 0;
  }

  /** Sends on the bytes that have just been queued, if the sink can take them now. */
  send(): void {
    if (!this.isBlocked) this.advance();
    else this.recordUndelivered(this.queue.size);
  }

  /** Moves whatever can move: requests into the queue, and bytes into the sink. */
  advance(): void {
    if (this.isAdvancing || this.isReleased) return;
    this.isAdvancing = true;
    try {
      do while (this.requests.first?.data.tryProceed()); while (!this.isBlocked && this.step());
    } catch (error) {
      this.fail(error);
    }
    this.isAdvancing = false;
    if (!this.isReleased) this.recordUndelivered(this.queue.size);
  }

  advanceFor(cx: Context): void {
    this.cx.fixedClock = cx.clock;
    this.advance();
  }

  /** Stops flushing the sink, if that can be done and nothing waits for it any more. */
  noteFlushWithdrawn(): void {
    const isWanted = !this.flushes.isEmpty || this.state !== "open" || this.isExiting;
    if (!this.isFlushing || isWanted || this.sink.cancelFlush === undefined) return;
    this.sink.cancelFlush();
    this.isFlushing = this.isBlocked = false;
    this.advance();
  }

  close(): void {
    if (this.state === "open") this.state = "closing";
    this.advance();
    this.onClose?.();
  }

  abort(): void {
    this.refusals?.clear();
    this.recordUndelivered(0);
    if (this.failure !== undefined) this.failure.isReported = true;
    if (this.isReleased) return;
    this.isAborted = true;
    this.abortSink();
    this.release("closed");
  }

  /** Records a write made after the close or failure, in case nobody waits for its error. */
  refuse(write: object, bytes: number): RefusedWrites {
    this.refusals ??= new RefusedWrites(this.failure ? String(this.failure.error) : IS_CLOSED);
    if (bytes > 0) this.refusals.add(this, write, bytes);
    return this.refusals;
  }

  /** The error for a call on an output that is not open. Any loss then counts as reported. */
  refusal(): unknown {
    this.refusals?.clear();
    if (this.failure === undefined) return new StreamError(IS_CLOSED);
    this.failure.isReported = true;
    this.recordUndelivered(0);
    return this.failure.error;
  }

  throwIfUnreported(): void {
    const { failure } = this;
    if (failure === undefined || failure.isReported) return;
    const error = this.refusal();
    if (!this.isKnown?.(error, failure.lostBytes)) throw error;
  }

  private unblock(): void {
    this.isBlocked = false;
    // Under an executor that is stepped by hand, only a waiting task can call `advance`.
    (this.requests.first ?? this.flushes.first ?? this.waiters.first)?.wake();
  }

  /** Blocks the output for one call of the sink, and gives the context for that call. */
  private block(): Context {
    const task = runningTask();
    if (task !== undefined) this.cx.fixedClock = task.clock;
    this.isBlocked = true;
    return this.cx;
  }

  /** Makes one call of the sink, and says whether it made progress. */
  private step(): boolean {
    if (this.isReleased || this.isClosingSink) return false;
    if (this.isFlushing || this.isFlushDue()) return this.flushSink();
    if (this.queue.size > 0) return this.writeSink(this.bytes.pin());
    const isClosing = this.state === "closing" && this.requests.isEmpty;
    if ((isClosing || this.isExiting) && this.flushed < this.sent) return this.flushSink();
    if (!isClosing) return false;
    this.isClosingSink = true;
    settle(
      () => this.sink.closeWrite?.(),
      () => this.release("closed"),
      (error) => this.fail(error),
    );
    return false;
  }

  private isFlushDue(): boolean {
    return !this.flushes.isEmpty && this.flushes.first!.data.target <= this.sent;
  }

  private writeSink(bytes: Uint8Array): boolean {
    const count = this.sink.pollWrite(this.block(), bytes);
    if (count === PENDING) return false;
    this.isBlocked = false;
    if (!(Number.isInteger(count) && count >= 1 && count <= bytes.length)) {
      throw new StreamError(
        `pollWrite gave ${count} for ${bytes.length} bytes. It must give how many it took, or PENDING.`,
      );
    }
    this.sent += count;
    this.bytes.drop(count);
    return true;
  }

  private flushSink(): boolean {
    this.isFlushing = this.sink.pollFlush?.(this.block()) === PENDING;
    if (this.isFlushing) return false;
    this.isBlocked = false;
    this.flushed = this.sent;
    while (this.isFlushDue()) this.flushes.resolveOne();
    this.waiters.resolveAll();
    return true;
  }

  private fail(error: unknown): void {
    if (this.isReleased) return;
    const lostBytes = this.queue.size;
    this.failure = { error, lostBytes, isReported: false };
    this.abortSink();
    this.release("failed");
    this.recordUndelivered(lostBytes || this.sent - this.flushed);
  }

  private abortSink(): void {
    try {
      outsideTask(() => this.sink.abortWrite?.());
    } catch (error) {
      console.error("A sink's abortWrite threw:", error);
    }
  }

  private release(state: "closed" | "failed"): void {
    if (this.isReleased) return;
    this.isReleased = true;
    this.state = state;
    this.isBlocked = true;
    this.cx.clearWakers();
    this.queue.clear();
    this.recordUndelivered(0);
    for (const list of [this.requests, this.flushes]) while (!list.isEmpty) list.pop()!.wake();
    this.waiters.resolveAll();
    this.onClose?.();
  }

  /** Records how many accepted bytes would be lost unnoticed if the program ended now. */
  private recordUndelivered(bytes: number): void {
    if (this.undelivered === undefined) {
      // A sink that can be flushed may be holding what it took.
      const mayHold = !this.isReleased && this.sink.pollFlush !== undefined;
      if (bytes === 0 && !mayHold) return;
      this.undelivered = new Undelivered(this);
    }
    this.undelivered.bytes = bytes;
    if (!this.isReleased) return;
    if (bytes > 0) return void (this.undelivered.cause = String(this.failure?.error));
    this.undelivered.close();
    this.undelivered = undefined;
  }
}
