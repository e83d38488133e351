import { type Context, FutureList, UsageError } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { ByteQueue } from "../byte-queue.ts";
import { type Direction, settle } from "../closing.ts";
import { CATCH_UP_MS } from "../deadline.ts";
import type { Source } from "../endpoint.ts";
import { ChunkSource } from "../endpoints/chunks.ts";
import { StreamError } from "../errors.ts";
import { describe, type LineRules, type ReaderOptions, readerSettings } from "../options.ts";
import { type Charset, LF } from "../charset.ts";
import { LineWindow } from "./line-window.ts";
import type { Search } from "./patterns.ts";

/** The `activeRead` of a closed input, so that no read can start. */
const CLOSED = {};

/** The state behind a `Reader`: one queue of unread bytes, in front of a source. */
export class Input implements Direction {
  readonly queue: ByteQueue = new ByteQueue();
  readonly window: LineWindow = new LineWindow(this);
  waiters: FutureList = new FutureList();
  readonly rules: LineRules;
  readonly maxLength: number;
  readonly isLittleEndian: boolean;
  charset: Charset;
  /** What `readUntil` last looked for. A loop asks for the same again, often in a new array. */
  search: Search | undefined = undefined;
  /** How many bytes have been consumed. */
  position = 0;
  /** The read that is waiting. While there is one, no other may start. */
  activeRead: object | undefined = undefined;
  /** Whether the source has ended or failed, so that the queue holds all there will be. */
  hasEnded = false;
  failure: { error: unknown; isReported: boolean } | undefined = undefined;
  /** Whether a line has just ended in CR, so that an LF which comes next is part of it. */
  awaitsLf = false;
  /** Whether a piece of an overlong line was the last thing consumed. */
  isInLongLine = false;
  isReleasing = false;
  isReleased = false;
  /** Whether there were unread bytes when it was closed. */
  wasLeftUnread = false;
  /** Told when a byte-order mark has changed `charset`. */
  onCharsetChange: (() => void) | undefined = undefined;

  private readonly source: Source;
  /** The task that the source will wake. */
  private waiter: Context | undefined = undefined;
  private closeFailure: { error: unknown } | undefined = undefined;
  private sought: unknown = undefined;
  private searched = 0;

  constructor(source: Source, options: ReaderOptions | undefined) {
    this.source = source;
    const settings = readerSettings(options, "Reader");
    this.rules = settings.rules;
    this.maxLength = settings.maxLength;
    this.isLittleEndian = settings.isLittleEndian;
    this.charset = settings.charset;
    if (source instanceof ChunkSource) source.charset = this.charset;
  }

  get mayCutLines(): boolean {
    return this.source.mayCutLines === true;
  }

  get readsOnlyAhead(): boolean {
    return this.source.readsOnlyAhead === true;
  }

  get catchUpTime(): number {
    return this.source.isBackground ? CATCH_UP_MS : 0;
  }

  get progress(): number {
    return this.position + this.queue.size;
  }

  get isClosed(): boolean {
    return this.activeRead === CLOSED;
  }

  /** Prepares the queue for `read`. Throws if it is closed, or another read is waiting. */
  beginRead(read: object): void {
    if (this.activeRead !== undefined && this.activeRead !== read) throw this.refusal();
    if (this.window.isOpen) this.window.close();
  }

  /** Lets another read start, if `read` is the one that is waiting. */
  endRead(read: object): void {
    if (this.activeRead !== read) return;
    this.activeRead = undefined;
    this.stopWaiting();
  }

  /** Asks the source once. Gives false if it has nothing yet, and will wake `cx`. */
  fill(cx: Context): boolean {
    try {
      const chunk = this.source.pollRead(cx);
      this.waiter = isPending(chunk) ? cx : undefined;
      if (isPending(chunk)) return false;
      if (chunk === null) this.hasEnded = true;
      else if (!(chunk.length > 0)) throw badChunk(chunk);
      else if (this.source.givesChunksAway) this.queue.adopt(chunk);
      else this.queue.append(chunk);
    } catch (error) {
      this.waiter = undefined;
      this.hasEnded = true;
      this.failure = { error, isReported: false };
    }
    if (this.awaitsLf) this.skipLf();
    return true;
  }

  consume(length: number): void {
    this.queue.drop(length);
    this.position += length;
    this.searched = 0;
    this.isInLongLine = false;
  }

  /** Consumes whole lines. `mayGoOn` says that the last ended in a CR which an LF could follow. */
  consumeLines(length: number, mayGoOn: boolean): void {
    this.consume(length);
    this.awaitsLf = mayGoOn && this.queue.size < this.charset.width && !this.hasEnded;
  }

  /** Calls `read`, and gives the function that puts back at the front what that has consumed. */
  record(read: () => void): () => boolean {
    const { queue, window } = this;
    window.close();
    const { awaitsLf, isInLongLine } = this;
    const taken = queue.dropped = [] as Uint8Array[];
    try {
      read();
      window.close();
    } finally {
      queue.dropped = undefined;
    }
    return () => {
      if (this.isClosed || taken.length === 0) return false;
      window.close();
      const rest = queue.copy(queue.size);
      queue.clear();
      for (const bytes of taken.splice(0)) queue.append(bytes);
      this.position -= queue.size;
      queue.append(rest);
      Object.assign(this, { awaitsLf, isInLongLine, searched: 0 });
      if (awaitsLf) this.skipLf();
      this.waiter?.wake();
      return true;
    };
  }

  /** How many queued bytes came before a pause of `ms`, if the source knows of one. */
  findPause(ms: number): number | undefined {
    return this.source.findPause?.(this.queue.size, ms);
  }

  /** How far earlier reads got in looking for `sought`. Going on from there keeps time linear. */
  searchedFor(sought: unknown): number {
    return this.sought === sought ? this.searched : 0;
  }

  noteSearched(sought: unknown, length: number): void {
    this.sought = sought;
    this.searched = length;
  }

  /** How many queued bytes come before the text: those of a byte-order mark, at the very start. */
  textOffset(): number {
    if (this.position > 0 || this.queue.size < 2) return 0;
    const head = this.queue.view();
    const { charset } = this;
    this.charset = charset.orderedBy(head);
    if (this.charset !== charset) this.onCharsetChange?.();
    return this.charset.markLength(head);
  }

  /** Decodes the queued bytes between two offsets. */
  decode(from: number, to: number): string {
    return this.charset.decode(this.queue.view(to - from, from), this.position + from);
  }

  /** Drops all that has arrived, here and in the source. */
  discard(cx: Context): void {
    if (this.isClosed) throw this.refusal();
    this.window.close();
    // If the LF of the last line is among what goes, a later LF must not be taken for it.
    if (this.awaitsLf && this.activeRead === undefined && !this.fill(cx)) this.stopWaiting();
    this.consume(this.queue.size);
    if (!this.hasEnded) this.source.discardInput?.();
  }

  /** Refuses reads from now on, and fails the one that is waiting. */
  close(): void {
    this.activeRead = CLOSED;
    this.waiter?.wake();
    this.stopWaiting();
    this.window.close();
    this.wasLeftUnread ||= this.queue.size > 0;
    this.queue.clear();
  }

  /** Closes the source of an input that is closed. */
  release(): void {
    if (this.isReleasing) return;
    this.isReleasing = true;
    const done = (): void => {
      this.isReleased = true;
      this.waiters.resolveAll();
    };
    settle(() => this.source.closeRead?.(), done, (error) => {
      if (this.failure === undefined) this.closeFailure = { error };
      done();
    });
  }

  throwIfUnreported(): void {
    const failure = this.closeFailure;
    this.closeFailure = undefined;
    if (failure !== undefined) throw failure.error;
  }

  private stopWaiting(): void {
    if (this.waiter === undefined) return;
    this.waiter = undefined;
    this.source.cancelRead?.();
  }

  private skipLf(): void {
    const { queue, charset } = this;
    const hasUnit = queue.size >= charset.width;
    if (hasUnit && charset.unitAt(queue.bytes, queue.start) === LF) this.consume(charset.width);
    if (hasUnit || this.hasEnded) this.awaitsLf = false;
  }

  private refusal(): Error {
    if (this.isClosed) return new StreamError("This reader is closed.");
    return new UsageError(
      "Another read is waiting on this reader. Let it finish or drop it first, or share the " +
        "reader through a Mutex. A read that lost a Promise.race is still waiting: use `timeout`.",
    );
  }
}

function badChunk(chunk: unknown): StreamError {
  const given = chunk instanceof Uint8Array ? "no bytes" : describe(chunk);
  return new StreamError(`pollRead gave ${given}. It must give some bytes, null or PENDING.`);
}
