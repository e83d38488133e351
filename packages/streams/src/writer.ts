import { cleanupWait, type Future, OPENED, openingStamp } from "@pendant/futures";
import { Closing } from "./closing.ts";
import type { Sink } from "./endpoint.ts";
import { toSink, type Writable } from "./endpoints/adapt.ts";
import { toWritableStream } from "./to-web.ts";
import {
  checkString,
  onlyTimeoutOf,
  type TimeoutOptions,
  type WriterOptions,
  writerSettings,
} from "./options.ts";
import type { CloseResult, FlushResult, WriteResult } from "./results.ts";
import { dispose } from "./stall-limit.ts";
import { Output, type WriterState } from "./write/output.ts";
import { Flush } from "./write/requests.ts";
import { tryWrite, write } from "./write/write.ts";

/**
 * Writes bytes and text through a bounded buffer. `write`, `flush` and `close` start at the
 * call, and take effect in the order of their calls.
 *
 * What it accepts is delivered, or the loss is reported: the sink's error is thrown by the next
 * call, or printed if the program ends or forgets the writer without making one. A write that
 * is refused, and that nobody waits for, is printed too.
 *
 * A printed loss makes the exit code 1. Nothing is printed if standard error is itself where the
 * output is stuck. `process.exit` does not wait, so the bytes that the sink has not confirmed by
 * then are reported as lost.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Writer } from "@pendant/streams";
 *
 * const sent: number[] = [];
 * const writer = Writer.to(new WritableStream({ write: (bytes) => void sent.push(...bytes) }));
 * assert.deepEqual(await writer.writeLine("A"), { status: "accepted" });
 * await writer.close();
 * assert.deepEqual(sent, [0x41, 0x0a]);
 * ```
 */
export class Writer implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** @internal */
  readonly output: Output;

  /**
   * Makes a writer to a `Sink`, which it owns from now on.
   * @throws {UsageError} if an option is out of range.
   */
  constructor(sink: Sink, options?: WriterOptions) {
    this.output = new Output(sink, options);
  }

  /**
   * Makes a writer to a web or Node stream, or a `Sink`. Closing the writer ends the stream, unless
   * it is the process's standard output or standard error.
   *
   * A writer to either of those waits without blocking the event loop while a pipe or a terminal is
   * full. It throws `EPIPE` once nothing is reading, and the system's error when a disk is full.
   * On Node and Bun a full terminal does block, outside Linux or if it belongs to another user.
   * @throws {UsageError} if `sink` is none of those, or an option is out of range.
   */
  static to(sink: Writable, options?: WriterOptions): Writer {
    // Checked first, so that a mistake leaves the sink untouched.
    if (options !== undefined) writerSettings(options, "Writer.to");
    return new Writer(toSink(sink), options);
  }

  /** Where it is in its life. Only an open writer takes writes. */
  get state(): WriterState {
    return this.output.state;
  }

  /** Whether it takes writes. */
  get isOpen(): boolean {
    return this.output.state === "open";
  }

  /** How many accepted bytes the sink has not taken yet. */
  get unsent(): number {
    return this.output.queue.size;
  }

  /**
   * Queues a copy of all of `data`, or, after a timeout, none of it. If there is room, that happens
   * within the call, and the sink gets the bytes at once if it can take them.
   *
   * Cancel safety: a write that is dropped while it waits for room has written nothing. One that
   * found room at its call is not taken back.
   * @throws the sink's error if it has failed, or `StreamError` if the writer is closed.
   * @throws {LimitError} at the call, if it is over `maxLength`, alone or with those waiting.
   * @throws {EncodingError} at the call, if the writer's `encoding` lacks one of its characters.
   */
  write(data: Uint8Array | string, options?: TimeoutOptions): Future<WriteResult> {
    return write(this.output, data, "", onlyTimeoutOf(options, this.output.timeout, "write"));
  }

  /** Writes `text` and the writer's `newline` as one write. Cancel safety: as for `write`. */
  writeLine(text = "", options?: TimeoutOptions): Future<WriteResult> {
    const timeout = onlyTimeoutOf(options, this.output.timeout, "writeLine");
    return write(this.output, checkString(text, "A line"), this.output.newline, timeout);
  }

  /** Like `write`, but gives `timeout` rather than wait. */
  tryWrite(data: Uint8Array | string): WriteResult {
    return tryWrite(this.output, data);
  }

  /**
   * Waits until the sink has taken and flushed every write that was called before.
   *
   * Cancel safety: a timeout or a drop discards nothing.
   * @throws the sink's error if it has failed, or `StreamError` if the writer is closed.
   */
  flush(options?: TimeoutOptions): Future<FlushResult> {
    return new Flush(this.output, onlyTimeoutOf(options, this.output.timeout, "flush")).start();
  }

  /**
   * Refuses new writes, delivers and flushes the earlier ones, and closes the sink.
   *
   * Cancel safety: the closing goes on after a timeout or a drop. Only `abort` stops it.
   * @throws the sink's error, unless an earlier call has thrown it.
   */
  close(options?: TimeoutOptions): Future<CloseResult> {
    const timeout = onlyTimeoutOf(options, this.output.timeout, "close");
    this.output.close();
    return new Closing([this.output], timeout);
  }

  /** Discards what is unsent, fails the calls that wait, and releases the sink. It never throws. */
  abort(): void {
    this.output.abort();
  }

  /** A web stream that writes to this writer, and closes or aborts it. */
  toWritableStream(): WritableStream<Uint8Array | string> {
    return toWritableStream(this.output);
  }

  /**
   * Closes the writer, for `await using` and `s.use`. It waits only while bytes are seen to move.
   *
   * A socket or a pipe is seen to move when the kernel has room again. That can take over 1 MB of
   * reading for TCP, and 200 KB or more for another socket or a child's pipe. Any other web or Node
   * stream moves when it confirms a write, and writes are sized to its pace, from 256 bytes to 256
   * KiB.
   *
   * If standard output stalls on a terminal that is also standard error, this sets the exit code to
   * 1 and does not throw, since printing the error would hang the program.
   * @throws {StreamError} after aborting, if nothing is sent for the writer's `timeout`, or for
   * a minute if it has none, which a cancel shortens to 3.5 seconds.
   */
  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(dispose(this, this.output.timeout));
  }
}
