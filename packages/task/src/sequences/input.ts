import {
  bundle,
  type Future,
  map,
  PENDING,
  ready,
  type Result,
  type Sequence,
  unwrap,
  UsageError,
} from "@pendant/futures";
import { dispose } from "@pendant/futures/driver";
import { CLOSED, EMPTY } from "@pendant/sync";
import { PromiseFuture } from "../runtime/promise-future.ts";
import { scope } from "../scope.ts";
import type { Task } from "../task.ts";
import { Emission } from "./emission.ts";
import type { Feed } from "./feed.ts";
import { FeedReceiver } from "./feed-receiver.ts";

const USE_PRODUCE = "To make items in a task, use produce().";

/**
 * Where a sequence takes its items from. The sequence owns its source, and closes it when it ends:
 *
 * - A `TaskSequence` is stopped, and waited for.
 * - Any other sequence is closed, if it has a `close`. A reader or a pin stays open. To keep a
 *   channel's receiver, pass a `clone()`.
 * - A Node or web stream is destroyed or cancelled, even in the middle of a read.
 * - Any other iterable gets `return()`, which is waited for.
 * - A function is called for an async iterable, with a signal that aborts when that should stop.
 *
 * An async generator can be stopped at one of Pendant's waits, but not in another library's
 * promise. If it may wait long in one, give it the signal. Otherwise closing it takes the whole
 * grace period, and reports `GraceError`.
 */
export type SequenceSource<T> =
  | Sequence<T>
  | Iterable<T>
  | AsyncIterable<T>
  | ((signal: AbortSignal) => AsyncIterable<T>);

/** Any source, read one item at a time. It is not touched until the first `next`. */
export interface Input<T> {
  /** Gives `EMPTY` unless it can answer without waiting. */
  tryNext(): T | typeof CLOSED | typeof EMPTY;
  /** One at a time. Cancel safety: an item that was already taken from the source is disposed. */
  next(): Future<T | typeof CLOSED>;
  /** For `defer`, which waits for what it gives. Only the first `close` or `drop` acts. */
  close(): unknown;
  /** Closes without waiting, which is enough if there has been no `next`. */
  drop(): void;
}

/** @throws {UsageError} if `source` is not one. */
export function toInput<T>(source: SequenceSource<T>): Input<T> {
  if (typeof source === "function") return new AsyncInput(source);
  const members = Object(source);
  if (typeof members.receive === "function" && typeof members.tryReceive === "function") {
    // A watcher has nothing to close.
    const drop = (): void => members.close?.();
    const close = source instanceof FeedReceiver ? (): unknown => source.stop() : drop;
    return { tryNext: () => members.tryReceive(), next: () => members.receive(), close, drop };
  }
  if (Symbol.asyncIterator in members) return new AsyncInput(source as AsyncIterable<T>);
  // A future or a task's handle is iterable too, but only for `yield*`.
  if (Symbol.iterator in members && !("then" in members)) return new SyncInput<T>(members);
  throw new UsageError(
    "A sequence's source must be a receiver, an iterable or an async iterable, but got " +
      ("then" in members ? "something that has yet to be waited for." : `${typeof source}.`),
  );
}

/** Sends all of `input` on, holding one item at a time, and closes it on every way out. */
export function forward<T>(input: Input<T>, feed: Feed<T>): Task<void> {
  return scope(function* (s) {
    s.defer(() => input.close());
    for (;;) {
      let item = input.tryNext();
      if (item === EMPTY) item = yield* input.next();
      if (item === CLOSED) return;
      yield* new Emission(feed, item as T);
    }
  });
}

class SyncInput<T> implements Input<T> {
  private readonly source: Iterable<T>;
  private iterator: Iterator<T> | undefined = undefined;
  private isDone = false;

  constructor(source: Iterable<T>) {
    this.source = source;
  }

  next(): Future<T | typeof CLOSED> {
    return map(ready(), () => this.tryNext());
  }

  tryNext(): T | typeof CLOSED {
    if (this.isDone) return CLOSED;
    // An iterator that has thrown is not closed, as in `for...of`.
    this.isDone = true;
    const step = (this.iterator ??= this.source[Symbol.iterator]()).next();
    if (step.done) return CLOSED;
    this.isDone = false;
    if (step.value === PENDING) throw new UsageError(`A task is not a source. ${USE_PRODUCE}`);
    return step.value;
  }

  close(): void {
    this.drop();
  }

  drop(): void {
    if (this.isDone) return;
    this.isDone = true;
    if (this.iterator === undefined) void dispose(this.source as object);
    else this.iterator.return?.();
  }
}

class AsyncInput<T> implements Input<T> {
  private source: AsyncIterable<T> | ((signal: AbortSignal) => AsyncIterable<T>);
  private controller: AbortController | undefined = undefined;
  private iterator: AsyncIterator<T> | undefined = undefined;
  private isDone = false;
  private isWaiting = false;

  constructor(source: AsyncInput<T>["source"]) {
    this.source = source;
  }

  next(): Future<T | typeof CLOSED> {
    return this.isDone ? ready(CLOSED) : map(new PromiseFuture(() => this.step()), unwrap);
  }

  tryNext(): typeof EMPTY {
    return EMPTY;
  }

  async close(): Promise<void> {
    const { iterator, controller, source, isWaiting, isDone } = this;
    this.isDone = true;
    if (isDone) return;
    if (iterator === undefined) return abandon(source);
    try {
      // `return` waits its turn behind a `next`, which on an idle stream may never settle.
      if (isWaiting) controller?.abort();
      if (isWaiting) await (source as Partial<AsyncDisposable>)[Symbol.asyncDispose]?.();
      await iterator.return?.();
    } finally {
      controller?.abort();
    }
  }

  drop(): void {
    void this.close();
  }

  /** The item is wrapped, so that one with a `then` is not waited for. */
  private async step(): Promise<Result<T | typeof CLOSED>> {
    this.isWaiting = true;
    try {
      const { done, value } = await (this.iterator ??= this.open()).next();
      if (done) this.isDone = true;
      return bundle({ ok: true, value: done ? CLOSED : value }, [value]);
    } catch (error) {
      // This is how a Node stream answers the `close` above.
      const code = (error as { code?: unknown } | undefined)?.code;
      if (this.isDone && code === "ERR_STREAM_PREMATURE_CLOSE") return { ok: true, value: CLOSED };
      this.isDone = true;
      throw error;
    } finally {
      this.isWaiting = false;
    }
  }

  private open(): AsyncIterator<T> {
    if (typeof this.source === "function") {
      this.controller = new AbortController();
      this.source = this.source(this.controller.signal);
      if (!(Symbol.asyncIterator in Object(this.source))) {
        throw new UsageError(`A source's function must give an async iterable. ${USE_PRODUCE}`);
      }
    }
    if (!(this.source instanceof ReadableStream)) return this.source[Symbol.asyncIterator]();
    // Only a reader can cancel a web stream in the middle of a read.
    const reader = this.source.getReader();
    return {
      next: () => reader.read() as Promise<IteratorResult<T>>,
      return: () => reader.cancel().then(() => ({ done: true, value: undefined })),
    };
  }
}

function abandon(source: unknown): void {
  if (source instanceof ReadableStream) void source.cancel();
  else void dispose(source as object);
}
