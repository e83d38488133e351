import type { Context, Poll } from "@pendant/futures";

/**
 * Where a `Reader` gets its bytes. It is asked only while a read needs more, or a stream from
 * `Duplex.over` is closing, by one task at a time, and never again once it has ended or thrown. One
 * object may be a `Sink` too.
 *
 * The polls run as part of whichever task is reading. So start any async work of the source's own
 * with `run`, or that task's cancel withdraws its waits.
 */
export interface Source {
  /**
   * Whether its end can come anywhere, as a connection's does when the peer goes away. A last line
   * with no ending is then a `fragment`.
   */
  readonly mayCutLines?: boolean;
  /** Whether its bytes come by way of the event loop, so that it needs a moment after a stall. */
  readonly isBackground?: boolean;
  /** Whether it gives only what it holds already, so that `drainLines` needs no limit. */
  readonly readsOnlyAhead?: boolean;
  /** Whether it never touches a chunk again, so that the reader may keep it. @internal */
  readonly givesChunksAway?: boolean;
  /**
   * Gives the next bytes (at least one), or `null` at a clean end, or throws the failure. If there
   * is nothing yet, it stores a waker from `cx` and gives `PENDING`. The reader copies the bytes at
   * once, so the same buffer may be used for every call.
   */
  pollRead(cx: Context): Poll<Uint8Array | null>;
  /**
   * The read that was last given `PENDING` has stopped waiting. Clear the waker and let the process
   * exit, but keep whatever arrives for the next `pollRead`.
   */
  cancelRead?(): void;
  /**
   * For a source that knows when its bytes arrived, so that `readUntilIdle` can part frames which
   * are read late. Of the last `unread` bytes that it has given, says how many (at least one) came
   * before the first pause of `ms` or more, if there was one. It may be asked after the end.
   */
  findPause?(unread: number, ms: number): number | undefined;
  /** Throws away the input that has arrived and has not been given to `pollRead` yet. */
  discardInput?(): void;
  /** Releases the source. Called once, when the reader is closed, and after any `cancelRead`. */
  closeRead?(): void | PromiseLike<void>;
}

/**
 * Where a `Writer` puts its bytes. The writer polls it within `write` when it can, and otherwise
 * in the background, always with the same context. After `PENDING` it waits for the wake and then
 * calls the same method again: only `cancelFlush` and `abortWrite` withdraw a wait.
 *
 * As with a `Source`, start any async work of the sink's own with `run`, so that a writing task's
 * cancel cannot reach it.
 */
export interface Sink {
  /** Its own limit on a close that stands still. Disposal then sets none by default. */
  readonly closeTimeout?: number | undefined;
  /** Whether it works by way of the event loop: in real time, and needing a moment after a stall. */
  readonly isBackground?: boolean;
  /**
   * Takes some of `bytes` and says how many (at least one), or throws the failure, or stores a waker
   * from `cx` and gives `PENDING`. The bytes are lent for this call only.
   *
   * After `PENDING` the same bytes are offered again, perhaps with more behind them. So a sink that
   * works in the background can start on a copy, and give the count when it has succeeded.
   */
  pollWrite(cx: Context, bytes: Uint8Array): Poll<number>;
  /** Finishes once every byte taken so far has reached its destination. */
  pollFlush?(cx: Context): Poll<void>;
  /** Nobody waits for that flush any more. Clear the waker, and let the process exit. */
  cancelFlush?(): void;
  /**
   * How many bytes are on their way, if it can see more of that than `pollWrite` tells. Disposal
   * takes any change for a sign that the other end is still reading.
   */
  backlog?(): number;
  /** Ends the output cleanly. Called at most once, when everything is written and flushed. */
  closeWrite?(): void | PromiseLike<void>;
  /**
   * Clears any waker, drops unsent bytes and releases the sink. Called at most once: on `abort` or
   * after a failure, unless `closeWrite` has succeeded. It must not throw.
   */
  abortWrite?(): void;
}
