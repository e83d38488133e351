import {
  CLOSED,
  type Context,
  EMPTY,
  Future,
  iterate,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  type Sequence,
  UsageError,
} from "@pendant/futures";
import { FINISHED, type ReadResult, TIMEOUT, type Timeout } from "../results.ts";
import { probeContext, type Read } from "./read.ts";

/**
 * The results of one read after another: lazy and single-pass. It yields data and timeouts, and
 * ends when the input does. Leaving it early leaves the reader open, with nothing lost. `merge` and
 * `mapSequence` take it, as they do any `Sequence`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Line, Reader, type ReadSequence } from "@pendant/streams";
 *
 * async function sum(lines: ReadSequence<Line>): Promise<number> {
 *   let total = 0;
 *   for await (const line of lines) if (line.status === "data") total += Number(line.data);
 *   return total;
 * }
 *
 * assert.equal(await sum(Reader.from("1\n2\n").lines()), 3);
 * ```
 */
export class ReadSequence<D> implements Sequence<D | Timeout>, Disposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** Makes the first read, or throws if the options are wrong. Unset at the end. @internal */
  start: (() => Read<D>) | undefined;
  /** The first read, which the others repeat. @internal */
  first: Read<D> | undefined = undefined;
  /** The `receive` or `next` that is waiting. @internal */
  waiting: Next<D, unknown> | undefined = undefined;
  /** @internal */
  failure: { error: unknown } | undefined = undefined;

  /** @internal */
  constructor(start: () => Read<D>) {
    this.start = start;
  }

  /**
   * Does one read, and gives its data or timeout, or `CLOSED` from the end on.
   *
   * Cancel safety: a dropped receive has consumed nothing.
   * @throws what the read throws, and the same again at every later call.
   * @throws {UsageError} if another receive is still waiting.
   */
  receive(): Future<D | Timeout | typeof CLOSED> {
    return new Next<D, typeof CLOSED>(this, CLOSED);
  }

  /** Like `receive`, but gives `EMPTY` rather than wait. */
  tryReceive(): D | Timeout | typeof EMPTY | typeof CLOSED {
    const ready = this.first?.takeDecoded();
    if (ready !== undefined) return ready;
    const receive = this.receive();
    const item = receive.pend(probeContext);
    receive.drop();
    // A read with a timeout of 0 gives up without waiting, and a loop over those would never rest.
    return item === PENDING || item === TIMEOUT ? EMPTY : item;
  }

  /** Like `receive`, but gives `undefined` from the end on. Cancel safety: consumes nothing. */
  next(): Future<D | Timeout | undefined> {
    return new Next(this, undefined);
  }

  /** Lets `for await` go through the sequence. */
  [Symbol.asyncIterator](): AsyncIterator<D | Timeout, undefined> {
    const { next } = iterate({
      receive: () => this.receive(),
      // The full `tryReceive` would start and withdraw a read of the source before every wait.
      tryReceive: () => this.first?.takeDecoded() ?? EMPTY,
    });
    const close = (): Promise<IteratorReturnResult<undefined>> => {
      this.close();
      return Promise.resolve({ done: true, value: undefined });
    };
    return { next, return: close };
  }

  /** Ends the sequence, even for a receive that is waiting. The reader stays open. */
  close(): void {
    this.start = this.first = undefined;
    this.waiting?.interrupt();
  }

  /** Calls `close`. */
  [Symbol.dispose](): void {
    this.close();
  }
}

/** One read of a sequence. It gives `end` from the end on. */
class Next<D, End> extends Future<D | Timeout | End> {
  declare private readonly sequence: ReadSequence<D>;
  declare private readonly end: End;
  declare private read: Future<ReadResult<D>> | undefined;
  declare private waiter: Context | undefined;
  declare private mayGiveBack: boolean;

  constructor(sequence: ReadSequence<D>, end: End) {
    super();
    this.end = end;
    this.sequence = sequence;
    this.read = undefined;
    this.waiter = undefined;
    this.mayGiveBack = false;
  }

  override prepareGiveBack(): void {
    this.mayGiveBack = true;
  }

  override giveBack(): boolean {
    return this.read?.giveBack() ?? false;
  }

  interrupt(): void {
    this.abandon();
    this.waiter!.wake();
  }

  protected poll(cx: Context): Poll<D | Timeout | End> {
    const { sequence } = this;
    const { start, first, waiting } = sequence;
    if (start === undefined) {
      if (sequence.failure !== undefined) throw sequence.failure.error;
      return this.end;
    }
    if (waiting === undefined && !this.mayGiveBack) {
      return first?.takeDecoded() ?? this.pollRead(cx, start);
    }
    if (waiting === undefined || waiting === this) return this.pollRead(cx, start);
    throw new UsageError(
      "Another receive() or next() is waiting on this sequence. Let it finish first.",
    );
  }

  protected override abandon(): void {
    this.read?.drop();
    if (this.sequence.waiting === this) this.sequence.waiting = undefined;
  }

  private pollRead(cx: Context, start: () => Read<D>): Poll<D | Timeout | End> {
    const { sequence } = this;
    sequence.waiting = undefined;
    try {
      this.read ??= sequence.first?.repeat() ?? (sequence.first = start());
      if (this.mayGiveBack) this.read.prepareGiveBack();
      const result = this.read.pend(cx);
      this.waiter = cx;
      if (result === PENDING) sequence.waiting = this;
      if (result !== FINISHED) return result as Poll<D>;
    } catch (error) {
      sequence.failure = { error };
    }
    sequence.close();
    return this.poll(cx);
  }
}
