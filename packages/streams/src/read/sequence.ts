import { type Context, Future, PENDING, type Poll, UsageError } from "@pendant/futures";
import { pace } from "@pendant/futures/driver";
import type { ReadResult, Timeout } from "../results.ts";

/** Where a sequence gets its items. */
export interface Producer<D> {
  /** One read. It throws if the sequence's options are wrong. */
  read(): Future<ReadResult<D>>;
  /** The next item if it is to hand, which spares `for await` a future. */
  ready?(): D | undefined;
}

const DONE: IteratorReturnResult<undefined> = Object.freeze({ done: true, value: undefined });

/**
 * The results of one read after another: lazy and single-pass. It yields data and timeouts, and
 * ends when the input does. Leaving it early leaves the reader open, with nothing lost.
 *
 * ```ts ignore
 * for await (const line of reader.lines()) show(line); // in an async function
 * for (let line; (line = yield* lines.next());) show(line); // in a task
 * ```
 */
export class Sequence<D> implements AsyncIterable<D | Timeout>, Disposable {
  /** Until the sequence ends. @internal */
  producer: Producer<D> | undefined;
  /** The `next` that is waiting. @internal */
  outstanding: Next<D> | undefined = undefined;
  /** @internal */
  failure: { error: unknown } | undefined = undefined;

  /** Sequences come from a reader's `blocks` and `lines`. @internal */
  constructor(producer: Producer<D>) {
    this.producer = producer;
  }

  /**
   * Does one read, and gives its data or timeout, or `undefined` from the end on.
   *
   * Cancel safety: a dropped `next` has consumed nothing.
   * @throws what the read throws, and the same again at every later call.
   * @throws {UsageError} if another `next` is still waiting.
   */
  next(): Future<D | Timeout | undefined> {
    return new Next(this);
  }

  /** Lets `for await` go through the sequence. */
  [Symbol.asyncIterator](): AsyncIterator<D | Timeout, undefined> {
    return {
      next: () => {
        const value = pace.isBlocked ? undefined : this.producer?.ready?.();
        if (value === undefined) return this.next().then(toIteratorResult);
        pace.spend(1);
        return Promise.resolve({ done: false, value });
      },
      return: () => {
        this[Symbol.dispose]();
        return Promise.resolve(DONE);
      },
    };
  }

  /** Ends the sequence, even for a `next` that is waiting. The reader stays open. */
  [Symbol.dispose](): void {
    this.producer = undefined;
    this.outstanding?.interrupt();
  }
}

function toIteratorResult<T>(value: T | undefined): IteratorResult<T, undefined> {
  return value === undefined ? DONE : { done: false, value };
}

class Next<D> extends Future<D | Timeout | undefined> {
  declare private readonly sequence: Sequence<D>;
  declare private read: Future<ReadResult<D>> | undefined;
  declare private waiter: Context | undefined;

  constructor(sequence: Sequence<D>) {
    super();
    this.sequence = sequence;
    this.read = undefined;
    this.waiter = undefined;
  }

  interrupt(): void {
    this.abandon();
    this.waiter!.wake();
  }

  protected poll(cx: Context): Poll<D | Timeout | undefined> {
    const { sequence } = this;
    const { producer, outstanding } = sequence;
    if (producer === undefined) {
      if (sequence.failure !== undefined) throw sequence.failure.error;
      return undefined;
    }
    if (outstanding === undefined) return producer.ready?.() ?? this.pollRead(cx, producer);
    if (outstanding === this) return this.pollRead(cx, producer);
    throw new UsageError("Another next() is waiting on this sequence. Let it finish first.");
  }

  protected override abandon(): void {
    this.read?.drop();
    if (this.sequence.outstanding === this) this.sequence.outstanding = undefined;
  }

  private pollRead(cx: Context, producer: Producer<D>): Poll<D | Timeout | undefined> {
    const { sequence } = this;
    let result;
    try {
      result = (this.read ??= producer.read()).pend(cx);
    } catch (error) {
      sequence.producer = undefined;
      sequence.failure = { error };
      throw error;
    }
    this.waiter = cx;
    sequence.outstanding = result === PENDING ? this : undefined;
    if (result === PENDING || (result as ReadResult).status !== "finished") {
      return result as Poll<D>;
    }
    return sequence.producer = undefined;
  }
}
