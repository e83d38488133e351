import {
  type Context,
  Future,
  FutureOrValue,
  map,
  PENDING,
  type Poll,
  ready,
  share,
  UsageError,
} from "@pendant/futures";
import type { Gate } from "../gate.ts";
import { Access, Acquire, tryAcquire } from "./acquire.ts";
import { type Guard, LockGuard, released } from "./guard.ts";
import { type Locked, locked } from "./locked.ts";
import { EXCLUSIVE, SHARED, SharedGate } from "./shared-gate.ts";

/** A shared hold on a `Synchronized` value. */
export interface ReadGuard<T> extends Guard {
  /** The value. Using it after the release throws `UsageError`. */
  readonly value: Readonly<T>;
}

/** The only hold on a `Synchronized` value. */
export interface WriteGuard<T> extends Guard {
  /** The value, to change or replace. Using it after the release throws `UsageError`. */
  value: T;
}

class ValueGuard<T> extends LockGuard implements WriteGuard<T> {
  declare private readonly cell: { value: T };

  constructor(gate: Gate, claim: number, cell: { value: T }) {
    super(gate, claim);
    this.cell = cell;
  }

  get value(): T {
    if (!this.isHeld) throw released();
    return this.cell.value;
  }

  set value(value: T) {
    if (!this.isHeld) throw released();
    if (this.claim === SHARED) throw new UsageError("This guard only reads. Use write() for that.");
    this.cell.value = share(value);
  }
}

class Swap<T> extends Future<void> {
  private readonly first: FutureOrValue<WriteGuard<T>>;
  private readonly second: FutureOrValue<WriteGuard<T>>;

  constructor(first: Future<WriteGuard<T>>, second: Future<WriteGuard<T>>) {
    super();
    this.first = new FutureOrValue(first);
    this.second = new FutureOrValue(second);
  }

  protected poll(cx: Context): Poll<void> {
    if (!this.first.advance(cx) || !this.second.advance(cx)) return PENDING;
    const [a, b] = [this.first.value, this.second.value];
    [a.value, b.value] = [b.value, a.value];
    this.abandon();
  }

  protected override abandon(): void {
    this.second.reset();
    this.first.reset();
  }
}

let made = 0;

/**
 * A value that can be reached only through its own reader/writer lock, as fair as `SharedMutex`.
 *
 * Cancel safety: a dropped wait holds nothing and has changed nothing.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Synchronized } from "@pendant/sync";
 *
 * const settings = new Synchronized({ baudRate: 9600 });
 * await settings.withWrite((guard) => guard.value.baudRate = 115_200);
 * assert.deepEqual(await settings.copy(), { baudRate: 115_200 });
 * ```
 */
export class Synchronized<T> {
  /** Two values are always locked in this order, so that opposite swaps cannot deadlock. */
  private readonly rank = made++;
  private readonly access: Access<WriteGuard<T>>;

  /** Puts `value` behind a free lock. */
  constructor(value: T) {
    const cell = { value: share(value) };
    this.access = new Access(
      new SharedGate(),
      "a synchronized value",
      (gate, claim) => new ValueGuard(gate, claim, cell),
    );
  }

  /** Waits to read, beside other readers. */
  read(): Future<ReadGuard<T>> {
    return new Acquire(this.access, SHARED);
  }

  /** Waits to be the only holder. */
  write(): Future<WriteGuard<T>> {
    return new Acquire(this.access, EXCLUSIVE);
  }

  /** Like `read`, but gives `undefined` instead of waiting. */
  tryRead(): ReadGuard<T> | undefined {
    return tryAcquire(this.access, SHARED);
  }

  /** Like `write`, but gives `undefined` instead of waiting. */
  tryWrite(): WriteGuard<T> | undefined {
    return tryAcquire(this.access, EXCLUSIVE);
  }

  /** Lends `callback` a read guard while it works. Cancel safety: as for `Mutex.withLock`. */
  withRead<R>(callback: (guard: ReadGuard<T>) => R): Locked<R> {
    return locked(this.access, SHARED, callback);
  }

  /** Lends `callback` a write guard while it works. Cancel safety: as for `Mutex.withLock`. */
  withWrite<R>(callback: (guard: WriteGuard<T>) => R): Locked<R> {
    return locked(this.access, EXCLUSIVE, callback);
  }

  /** Waits to read, and gives a copy. The default suits plain data; a class needs its own. */
  copy(clone: (value: T) => T = structuredClone): Future<T> {
    return map(new Acquire(this.access, SHARED), (guard) => {
      try {
        return clone(guard.value);
      } finally {
        guard.unlock();
      }
    });
  }

  /**
   * Waits for both locks, and exchanges the values. It always locks them in the same order, so
   * `a.swap(b)` cannot deadlock with `b.swap(a)`.
   */
  swap(other: Synchronized<T>): Future<void> {
    if (other === this) return ready();
    return other.rank < this.rank ? other.swap(this) : new Swap(this.write(), other.write());
  }
}
