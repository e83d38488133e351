import type { Future } from "@pendant/futures";
import { Closing } from "./closing.ts";
import { type DuplexOptions, onlyTimeoutOf, splitOptions, type TimeoutOptions } from "./options.ts";
import type { Sink, Source } from "./endpoint.ts";
import { type Readable, toBoth, type Writable } from "./endpoints/adapt.ts";
import { Drain } from "./endpoints/drain.ts";
import { toReadableStream, toWritableStream } from "./to-web.ts";
import { WebSource } from "./endpoints/web.ts";
import { Reader } from "./reader.ts";
import type { CloseResult, FlushResult, WriteResult } from "./results.ts";
import type { Output, WriterState } from "./write/output.ts";
import { Writer } from "./writer.ts";

/**
 * A two-way stream, such as a socket or a serial port, with the methods of `Reader` and `Writer`.
 * Closing it calls the source's `closeRead` last of all, so that is the place to release whatever
 * the two directions share.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Duplex } from "@pendant/streams";
 *
 * await using echo = Duplex.over(new TransformStream(), { timeout: 5000 });
 * await echo.writeLine("PING");
 * assert.deepEqual(await echo.readLine(), { status: "data", data: "PING", fragment: false });
 * ```
 */
export class Duplex extends Reader implements Writer {
  /** @internal */
  readonly output: Output;
  /** The writing direction by itself. Closing it leaves the input open. */
  readonly writer: Writer;
  /** The source, if it is a connection's, which `close` must drain. @internal */
  protected connection: Source | undefined = undefined;
  private drain: Drain | undefined = undefined;

  /**
   * Makes a stream of a `Source` and a `Sink`, which may be one object.
   * @throws {UsageError} if an option is out of range.
   */
  constructor(source: Source, sink: Sink, options?: DuplexOptions) {
    const { reading, writing } = splitOptions(options, "Duplex");
    super(source, reading);
    this.writer = new Writer(sink, writing);
    const { input } = this;
    const output = this.output = this.writer.output;
    input.onCharsetChange = () => output.charset = input.charset;
    input.waiters = output.waiters;
    output.onClose = () => this.advanceClose();
    // A device that is unplugged fails in both directions, which is reported once.
    output.isKnown = (error, lostBytes) =>
      input.failure?.isReported === true && (lostBytes === 0 || input.failure.error === error);
  }

  /**
   * Makes a stream of a Node socket, or of anything with a `readable` and a `writable` stream, such
   * as a Deno connection or a Web Serial port. A socket stays open for writing after its peer has
   * finished sending. The peer can go away in the middle of a line, so a last line with no ending
   * is a `fragment`, unless `stream` is a `TransformStream`.
   *
   * A `Deno.Conn`, and a TLS socket that other code has opened, offer no reset. After an `abort`,
   * their peer sees a clean end.
   * @throws {UsageError} if `stream` is neither, or an option is out of range.
   */
  static over(
    stream: Readable & Writable | { readonly readable: Readable; readonly writable: Writable },
    options?: DuplexOptions,
  ): Duplex {
    // Checked first, so that a mistake leaves the stream untouched.
    splitOptions(options, "Duplex.over");
    const [source, sink] = toBoth(stream);
    const duplex = new Duplex(source, sink, options);
    duplex.connection = source;
    return duplex;
  }

  /** The state of the writing direction. */
  get state(): WriterState {
    return this.writer.state;
  }

  /** See {@link Writer.unsent}. */
  get unsent(): number {
    return this.writer.unsent;
  }

  /** See {@link Writer.write}. Cancel safety: if dropped while waiting, it has written nothing. */
  write(data: Uint8Array | string, options?: TimeoutOptions): Future<WriteResult> {
    return this.writer.write(data, options);
  }

  /** See {@link Writer.writeLine}. Cancel safety: as for `write`. */
  writeLine(text?: string, options?: TimeoutOptions): Future<WriteResult> {
    return this.writer.writeLine(text, options);
  }

  /** See {@link Writer.tryWrite}. */
  tryWrite(data: Uint8Array | string): WriteResult {
    return this.writer.tryWrite(data);
  }

  /** See {@link Writer.flush}. Cancel safety: a timeout or a drop discards nothing. */
  flush(options?: TimeoutOptions): Future<FlushResult> {
    return this.writer.flush(options);
  }

  /**
   * The rest of the input as a web stream. Its end or its cancel leaves the writing direction open,
   * and frees the endpoint if that has ended too.
   */
  override toReadableStream(): ReadableStream<Uint8Array> {
    return toReadableStream(this.input, () => {
      this.input.close();
      this.advanceClose();
      return this.output.isReleased;
    });
  }

  /** See {@link Writer.toWritableStream}. */
  toWritableStream(): WritableStream<Uint8Array | string> {
    return toWritableStream(this.output, this.input);
  }

  /**
   * Ends reading at once, delivers what was written, and then closes the endpoint.
   *
   * A connection drops the input that arrives meanwhile. If any went unread, it then waits until
   * the peer has been quiet for 100 ms, for 2 s at most. After that a socket lingers until the peer
   * closes too, for 10 s at most, without holding the process. TCP resets a peer that sends later
   * still, or after this program has ended, which can cost it the end of the output.
   *
   * Cancel safety: the closing goes on after a timeout or a drop. Only `abort` stops it.
   * @throws the endpoint's error, unless an earlier call has thrown it.
   */
  override close(options?: TimeoutOptions): Future<CloseResult> {
    const { input, output } = this;
    const timeout = onlyTimeoutOf(options, output.timeout, "close");
    input.close();
    output.close();
    return new Closing([output, input], timeout);
  }

  /** Discards what is unread and unsent, and releases the endpoint. It never throws. */
  override abort(): void {
    this.input.close();
    this.output.abort();
    this.drain?.stop();
    this.input.release();
  }

  /** Once both directions are closing, drains a connection, and releases the source last. */
  private advanceClose(): void {
    const { input, output, connection } = this;
    if (!input.isClosed || input.isReleasing || output.state === "open") return;
    // A web stream that is cancelled resets nothing, so there is no need to linger on one.
    const mayLinger = output.state === "closed" && !output.isAborted &&
      !(connection instanceof WebSource);
    if (connection !== undefined && !input.hasEnded && (mayLinger || !output.isReleased)) {
      this.drain ??= new Drain(connection, input.wasLeftUnread);
    }
    if (!output.isReleased) return;
    if (this.drain !== undefined && mayLinger) return this.drain.linger(() => input.release());
    this.drain?.stop();
    input.release();
  }
}
