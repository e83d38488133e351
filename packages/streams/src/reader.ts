import {
  checkDelay,
  checkInteger,
  checkOptions,
  cleanupWait,
  type Future,
  OPENED,
  openingStamp,
} from "@pendant/futures";
import { Closing } from "./closing.ts";
import type { Source } from "./endpoint.ts";
import { type Readable, toSource } from "./endpoints/adapt.ts";
import { toReadableStream } from "./to-web.ts";
import {
  checkLength,
  isLittleEndian,
  LINE_KEYS,
  type LineOptions,
  type LineRules,
  lineRulesOf,
  maxLengthOf,
  NUMBER_KEYS,
  type NumberOptions,
  onlyTimeoutOf,
  READ_KEYS,
  type ReaderOptions,
  readerSettings,
  type ReadOptions,
  TIMEOUT_KEYS,
  timeoutOf,
  type TimeoutOptions,
} from "./options.ts";
import { peekExact, refuseLength, takeAll, takeExact, takeSome } from "./read/bytes.ts";
import { drainLines } from "./read/drain-lines.ts";
import { type Framer, takeFrame } from "./read/frames.ts";
import { IdleRead } from "./read/idle.ts";
import { Input } from "./read/input.ts";
import { takeLine, takeLines } from "./read/lines.ts";
import { layoutOf, type NumberOf, type NumberType, takeNumber } from "./read/numbers.ts";
import { type Delimiter, searchFor } from "./read/patterns.ts";
import { Read, type Take, tryContext, tryNow } from "./read/read.ts";
import { ReadSequence } from "./read/sequence.ts";
import { takeAllText, takeSomeText } from "./read/text.ts";
import { type MatchOf, takeUntil } from "./read/until.ts";
import type { Bytes, CloseResult, Data, Line, ReadResult } from "./results.ts";
import { dispose } from "./stall-limit.ts";

/**
 * Reads bytes and text from one buffer, so reads of any kind can follow each other. Each read is a
 * lazy future that gives data, `finished` or `timeout`.
 *
 * Cancel safety: a read that times out, is dropped or throws has consumed nothing. What it had
 * gathered goes to the next read.
 *
 * Any read throws the source's own error if it needs bytes beyond a failure, `StreamError` once the
 * reader is closed, and `UsageError` for a bad option or while another read is waiting. A text
 * read on a `fatal` reader throws `EncodingError` for malformed text.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 *
 * await using modem = Reader.from(["OK\r\n", Uint8Array.of(0xfa, 0x00)]);
 * assert.deepEqual(await modem.readLine(), { status: "data", data: "OK", fragment: false });
 * assert.deepEqual(await modem.readNumber("uint16"), { status: "data", data: 250 });
 * assert.deepEqual(await modem.read(), { status: "finished" });
 * ```
 */
export class Reader implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** @internal */
  readonly input: Input;

  /**
   * Makes a reader of a `Source`, which it owns from now on.
   * @throws {UsageError} if an option is out of range.
   */
  constructor(source: Source, options?: ReaderOptions) {
    this.input = new Input(source, options);
  }

  /**
   * Makes a reader of bytes or a string, an iterable or async iterable of them, a web or Node
   * stream, or a `Source`. Closing the reader closes the stream or ends the iterator.
   * @throws {UsageError} if `source` is none of those, or an option is out of range.
   */
  static from(source: Readable, options?: ReaderOptions): Reader {
    // Checked first, so that a mistake leaves the source untouched.
    if (options !== undefined) readerSettings(options, "Reader.from");
    return new Reader(toSource(source), options);
  }

  /** Whether it has not been closed. */
  get isOpen(): boolean {
    return !this.input.isClosed;
  }

  /** The standard name of the encoding in use. For `"utf-16"`, the first text read settles it. */
  get encoding(): string {
    return this.input.charset.name;
  }

  /** Gives up to `maxLength` bytes as soon as there are any. Cancel safety: consumes nothing. */
  read(options?: ReadOptions): Future<ReadResult<Bytes>> {
    return this.lazy(takeSome, this.maxLength(options, "read"), options);
  }

  /**
   * Gives exactly `length` bytes. If the input ends short it gives `finished`, and `read` can still
   * have the rest. Cancel safety: consumes nothing.
   * @throws {LimitError} at once, if `length` is over `maxLength`.
   */
  readExact(length: number, options?: ReadOptions): Future<ReadResult<Bytes>> {
    return this.exact(takeExact, length, options, "readExact");
  }

  /** Like `readExact`, but leaves the bytes to be read again. Cancel safety: consumes nothing. */
  peek(length = 1, options?: ReadOptions): Future<ReadResult<Bytes>> {
    return this.exact(peekExact, length, options, "peek");
  }

  /**
   * Gives what comes before a delimiter, and consumes both: text for a string delimiter, and bytes
   * otherwise. Of several, the first to be complete wins, and of those the longest. If the input
   * ends first it gives `finished`, and keeps the rest. Cancel safety: consumes nothing.
   * @throws {LimitError} if more than `maxLength` bytes come first.
   */
  readUntil<const D extends Delimiter>(
    delimiter: D | readonly D[],
    options?: ReadOptions,
  ): Future<ReadResult<MatchOf<D>>> {
    const search = searchFor(this.input, delimiter, this.maxLength(options, "readUntil"));
    return this.lazy(takeUntil<D>, search, options);
  }

  /**
   * Waits for a byte, then gathers until none has come for `ms` milliseconds or the input ends.
   * Cancel safety: consumes nothing.
   * @throws {LimitError} if more than `maxLength` bytes come with no such pause.
   */
  readUntilIdle(ms: number, options?: ReadOptions): Future<ReadResult<Bytes>> {
    checkDelay(ms, "The pause");
    const maxLength = this.maxLength(options, "readUntilIdle");
    return new IdleRead(this.input, this.timeout(options), maxLength, ms);
  }

  /**
   * Gives all the rest of the input, or `finished` if there is none.
   * Cancel safety: consumes nothing.
   * @throws {LimitError} if there are more than `maxLength` bytes.
   */
  readAll(options?: ReadOptions): Future<ReadResult<Bytes>> {
    return this.lazy(takeAll, this.maxLength(options, "readAll"), options);
  }

  /** Reads a fixed-width number, as `readExact` would its bytes. Cancel safety: consumes nothing. */
  readNumber<T extends NumberType>(
    type: T,
    options?: NumberOptions,
  ): Future<ReadResult<Data<NumberOf<T>>>> {
    checkOptions(options, NUMBER_KEYS, "readNumber");
    const little = isLittleEndian(options, this.input.isLittleEndian);
    return this.lazy(takeNumber<NumberOf<T>>, { layout: layoutOf(type), little }, options);
  }

  /**
   * Gives the next frame that `framer` finds. If the input ends inside one it gives `finished`, and
   * keeps the rest. Cancel safety: consumes nothing.
   * @throws {LimitError} if `maxLength` bytes hold no whole frame.
   * @throws what `framer` throws.
   */
  readFrame<T>(framer: Framer<T>, options?: ReadOptions): Future<ReadResult<Data<T>>> {
    const maxLength = this.maxLength(options, "readFrame");
    return this.lazy(takeFrame<T>, { framer, maxLength }, options);
  }

  /**
   * Gives the next line, without its ending. A file's last line needs none. A line over `maxLength`
   * comes in pieces, each marked `fragment`, as is one that a failure or the end of a
   * connection cut off.
   *
   * The pieces are cut between characters, and hold at most 64 KiB. A line that ends in CR is given
   * at once, and an LF that comes later still belongs to it, whatever the next read is. A line that
   * is kept may hold on to up to 4 KiB of the text around it.
   *
   * Cancel safety: consumes nothing.
   */
  readLine(options?: LineOptions): Future<ReadResult<Line>> {
    const rules = options === undefined ? this.input.rules : this.lineRules(options, "readLine");
    return new Read(this.input, rules.timeout, takeLine, rules);
  }

  /**
   * Like `readLine`, but gives the whole lines that have arrived in one batch, which is faster. A
   * fragment comes in a batch of its own. Cancel safety: consumes nothing.
   */
  readLines(options?: LineOptions): Future<ReadResult<Line<string[]>>> {
    return this.lazy(takeLines, this.lineRules(options, "readLines"), options);
  }

  /**
   * Gives the text that has arrived, as soon as there is any: the whole characters that fit in
   * `maxLength` bytes, and at least one. Cancel safety: consumes nothing.
   */
  readText(options?: ReadOptions): Future<ReadResult<Data<string>>> {
    return this.lazy(takeSomeText, this.maxLength(options, "readText"), options);
  }

  /** Gives one code point. Cancel safety: consumes nothing. */
  readChar(options?: TimeoutOptions): Future<ReadResult<Data<string>>> {
    checkOptions(options, TIMEOUT_KEYS, "readChar");
    return this.lazy(takeSomeText, 1, options);
  }

  /** Like `readAll`, but gives text. Cancel safety: consumes nothing. */
  readAllText(options?: ReadOptions): Future<ReadResult<Data<string>>> {
    return this.lazy(takeAllText, this.maxLength(options, "readAllText"), options);
  }

  /** Like `read`, but gives `timeout` rather than wait. */
  tryRead(options?: ReadOptions): ReadResult<Bytes> {
    return tryNow(this.read(options));
  }

  /** Like `readExact`, but gives `timeout` rather than wait. */
  tryReadExact(length: number, options?: ReadOptions): ReadResult<Bytes> {
    return tryNow(this.readExact(length, options));
  }

  /** Like `peek`, but gives `timeout` rather than wait. Any other result means a read is ready. */
  tryPeek(length = 1, options?: ReadOptions): ReadResult<Bytes> {
    return tryNow(this.peek(length, options));
  }

  /** Like `readUntil`, but gives `timeout` rather than wait. */
  tryReadUntil<const D extends Delimiter>(
    delimiter: D | readonly D[],
    options?: ReadOptions,
  ): ReadResult<MatchOf<D>> {
    return tryNow(this.readUntil(delimiter, options));
  }

  /** Like `readFrame`, but gives `timeout` rather than wait. */
  tryReadFrame<T>(framer: Framer<T>, options?: ReadOptions): ReadResult<Data<T>> {
    return tryNow(this.readFrame(framer, options));
  }

  /** Like `readLine`, but gives `timeout` rather than wait. */
  tryReadLine(options?: LineOptions): ReadResult<Line> {
    return tryNow(this.readLine(options));
  }

  /**
   * Takes the lines that have arrived and are unread, without waiting. Ports and sockets read ahead,
   * so call this before closing one whose input must not be lost. It stops after 4 MiB of a source
   * that never pauses. If the source has failed, it gives the lines that came before.
   * @example
   * ```ts
   * import assert from "node:assert/strict";
   * import { Reader } from "@pendant/streams";
   *
   * const reader = Reader.from("one\ntwo\n");
   * assert.deepEqual(reader.drainLines().map((line) => line.data), ["one", "two"]);
   * ```
   */
  drainLines(options?: LineOptions): Line[] {
    return drainLines(this.input, () => this.tryReadLine(options));
  }

  /** Like `readText`, but gives `timeout` rather than wait. */
  tryReadText(options?: ReadOptions): ReadResult<Data<string>> {
    return tryNow(this.readText(options));
  }

  /** The results of `read`, as a sequence. */
  blocks(options?: ReadOptions): ReadSequence<Bytes> {
    checkOptions(options, READ_KEYS, "blocks");
    return this.sequence(this.read, options);
  }

  /** The results of `readText`, as a sequence. */
  textBlocks(options?: ReadOptions): ReadSequence<Data<string>> {
    checkOptions(options, READ_KEYS, "textBlocks");
    return this.sequence(this.readText, options);
  }

  /** The results of `readLine`, as a sequence. */
  lines(options?: LineOptions): ReadSequence<Line> {
    checkOptions(options, LINE_KEYS, "lines");
    return this.sequence(this.readLine, options);
  }

  /** The results of `readLines`, as a sequence. */
  lineBatches(options?: LineOptions): ReadSequence<Line<string[]>> {
    checkOptions(options, LINE_KEYS, "lineBatches");
    return this.sequence(this.readLines, options);
  }

  /**
   * Throws away the input that has arrived and is unread, both here and in the source.
   * @throws {StreamError} if the reader is closed.
   */
  discardInput(): void {
    this.input.discard(tryContext);
  }

  /** The rest of the input as a web stream. Its end or its cancel closes the reader. */
  toReadableStream(): ReadableStream<Uint8Array> {
    return toReadableStream(this.input, () => (this.abort(), true));
  }

  /**
   * Drops the unread input, fails a read that is waiting, and closes the source.
   *
   * Cancel safety: it starts at the call, and finishes even if the future is dropped.
   * @throws the source's error if it cannot be closed, unless it had failed before.
   */
  close(options?: TimeoutOptions): Future<CloseResult> {
    const timeout = onlyTimeoutOf(options, this.input.rules.timeout, "close");
    this.abort();
    return new Closing([this.input], timeout);
  }

  /** Like `close`, with nothing to wait for. It never throws. */
  abort(): void {
    this.input.close();
    this.input.release();
  }

  /** Closes the stream, for `await using` and `s.use`. */
  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(dispose(this, this.input.rules.timeout));
  }

  private lazy<D, A>(take: Take<D, A>, argument: A, options: TimeoutOptions | undefined): Read<D> {
    return new Read(this.input, this.timeout(options), take, argument);
  }

  private exact(
    take: Take<Bytes, number>,
    length: number,
    options: ReadOptions | undefined,
    caller: string,
  ): Read<Bytes> {
    const maxLength = this.maxLength(options, caller);
    // The length often comes from the input itself, where noise can make it any size.
    if (length > maxLength && Number.isInteger(length)) {
      return this.lazy(refuseLength, [length, maxLength], options);
    }
    return this.lazy(take, checkInteger(length, "The length", 0), options);
  }

  private sequence<D>(
    read: (options?: LineOptions) => Future<ReadResult<D>>,
    options: LineOptions | undefined,
  ): ReadSequence<D> {
    return new ReadSequence(() => {
      // With no room for a byte, it would give empty data for ever.
      checkLength(options?.maxLength ?? this.input.maxLength, "The maxLength of a sequence", 1);
      return read.call(this, options) as Read<D>;
    });
  }

  private timeout(options: TimeoutOptions | undefined): number {
    return timeoutOf(options, this.input.rules.timeout);
  }

  private lineRules(options: LineOptions | undefined, caller: string): LineRules {
    checkOptions(options, LINE_KEYS, caller);
    return lineRulesOf(options, this.input.rules);
  }

  private maxLength(options: ReadOptions | undefined, caller: string): number {
    if (options === undefined) return this.input.maxLength;
    checkOptions(options, READ_KEYS, caller);
    return maxLengthOf(options, this.input.maxLength);
  }
}
