import {
  CLOSED,
  type Condition,
  EMPTY,
  FutureList,
  iterate,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  type Sequence,
  share,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import type { ChannelFuture } from "./end.ts";
import { checkItem } from "./signals.ts";

/** Holds the latest value of something. Watchers skip the values that they were too slow for. */
export interface Watch<T> extends Disposable {
  /** The latest value. It can still be read after closing. */
  readonly value: T;
  /** Whether it has been closed. */
  readonly isClosed: boolean;
  /** Replaces the value and wakes the watchers, even if it is equal. Gives false once closed. */
  set(value: T): boolean;
  /** Gives a watcher that has yet to see the present value. It needs no closing. */
  subscribe(): Watcher<T>;
  /**
   * Waits until the latest value passes `test`, and gives it, or `CLOSED` if none ever will.
   *
   * Cancel safety: dropping it affects nothing.
   * @throws {UsageError} if `test` is not a function.
   */
  until(test: (value: T) => boolean): ChannelFuture<T | typeof CLOSED>;
  /** Closes it, as disposing does. Watchers see the last value, then `CLOSED` or `error`. */
  close(error?: unknown): void;
}

/** One reader's place in a `Watch`. `for await` receives until it is closed. */
export interface Watcher<T> extends Sequence<T> {
  /**
   * Waits for a value that this watcher has not seen, and gives the latest.
   *
   * Cancel safety: a dropped receive has marked nothing as seen.
   */
  receive(): ChannelFuture<T | typeof CLOSED>;
  /** Like `receive`, but gives `EMPTY` instead of waiting. */
  tryReceive(): T | typeof EMPTY | typeof CLOSED;
}

class Latest<T> implements Watch<T> {
  readonly [OPENED]: number = openingStamp();
  value: T;
  isClosed = false;
  version = 1;
  error: unknown = undefined;
  readonly waiters = new FutureList();

  constructor(value: T) {
    this.value = share(value);
  }

  set(value: T): boolean {
    if (this.isClosed) return false;
    this.value = share(checkItem(value));
    this.version++;
    this.waiters.resolveAll();
    return true;
  }

  subscribe(): Watcher<T> {
    return new Cursor(this, undefined);
  }

  until(test: (value: T) => boolean): ChannelFuture<T | typeof CLOSED> {
    if (typeof test === "function") return new Cursor(this, test).receive();
    throw new UsageError("until needs a test of the value: until((value) => value === wanted).");
  }

  close(error?: unknown): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.error = error;
    this.waiters.resolveAll();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

class Cursor<T> implements Watcher<T>, Condition<T | typeof CLOSED> {
  readonly reason = "a watched value to change";
  readonly waiters: FutureList;
  private readonly source: Latest<T>;
  private readonly test: ((value: T) => boolean) | undefined;
  private seen = 0;

  constructor(source: Latest<T>, test: ((value: T) => boolean) | undefined) {
    this.waiters = source.waiters;
    this.source = source;
    this.test = test;
  }

  receive(): ChannelFuture<T | typeof CLOSED> {
    return Object.assign(waitUntil(this), { whenClosed: CLOSED } as const);
  }

  check(): Poll<T | typeof CLOSED> {
    const value = this.tryReceive();
    return value === EMPTY ? PENDING : value;
  }

  giveBack(): void {
    this.seen = 0;
    this.waiters.resolveAll();
  }

  tryReceive(): T | typeof EMPTY | typeof CLOSED {
    const { source, test } = this;
    // A loop, because `test` may itself set the value.
    while (this.seen !== source.version) {
      const value = source.value;
      this.seen = source.version;
      if (test === undefined || test(value)) return value;
    }
    if (source.error !== undefined) throw source.error;
    return source.isClosed ? CLOSED : EMPTY;
  }

  [Symbol.asyncIterator](): AsyncIterator<T> {
    return iterate<T>(this);
  }
}

/**
 * Makes a watch that holds `initial`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { watch } from "@pendant/sync";
 *
 * using battery = watch(80);
 * setTimeout(() => battery.set(15));
 * assert.equal(await battery.until((percent) => percent < 20), 15);
 * ```
 */
export function watch<T>(initial: T): Watch<T> {
  return new Latest(checkItem(initial));
}
