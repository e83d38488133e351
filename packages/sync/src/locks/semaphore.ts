import { checkInteger, type Future } from "@pendant/futures";
import { Permits } from "../gate.ts";
import { Access, Acquire, type LockOptions, tryAcquire } from "./acquire.ts";
import { LockGuard } from "./guard.ts";
import { type Locked, locked } from "./locked.ts";

/** Holds some of a semaphore's permits until it is released or disposed. */
export interface Permit extends Disposable {
  /** Whether the permits are still held. */
  readonly isHeld: boolean;
  /**
   * Gives them back. Disposing does the same, but does nothing once they are released.
   * @throws {UsageError} if they are released already.
   */
  release(): void;
}

class HeldPermits extends LockGuard implements Permit {
  release(): void {
    this.unlock();
  }
}

/**
 * Limits how much is in use at once. Waits of one priority are first come, first served: a large
 * request holds up smaller ones behind it, so that they cannot starve it.
 *
 * Each method throws `UsageError` unless `count` is a whole number from 1 to the capacity.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Semaphore } from "@pendant/sync";
 *
 * const bytesInFlight = new Semaphore(4096);
 * {
 *   using _permit = await bytesInFlight.acquire(3000);
 *   assert.equal(bytesInFlight.tryAcquire(3000), undefined);
 * }
 * assert.equal(bytesInFlight.available, 4096);
 * ```
 */
export class Semaphore {
  /** How many permits there are in all. */
  readonly capacity: number;
  private readonly permits: Permits;
  private readonly access: Access<Permit>;

  /**
   * Makes a semaphore with all of its permits free.
   * @throws {UsageError} if `capacity` is not a whole number of at least 1.
   */
  constructor(capacity: number) {
    this.capacity = checkInteger(capacity, "A semaphore's capacity", 1);
    this.permits = new Permits(capacity);
    this.access = new Access(this.permits, "a semaphore", (gate, n) => new HeldPermits(gate, n));
  }

  /** How many permits are neither held nor handed to a waiter. */
  get available(): number {
    return this.permits.available;
  }

  /**
   * Waits for `count` permits, and takes them all at once.
   *
   * Cancel safety: a dropped wait holds nothing, and lets in those it was holding up.
   */
  acquire(count = 1, options?: LockOptions): Future<Permit> {
    return new Acquire(this.access.with(options, "acquire"), this.checked(count));
  }

  /** Takes `count` permits if they are free and nobody is waiting. */
  tryAcquire(count = 1): Permit | undefined {
    return tryAcquire(this.access, this.checked(count));
  }

  /** Holds `count` permits while `callback` works. Cancel safety: as for `Mutex.withLock`. */
  withPermit<R>(callback: () => R, count = 1, options?: LockOptions): Locked<R> {
    return locked(this.access.with(options, "withPermit"), this.checked(count), callback);
  }

  private checked(count: number): number {
    return checkInteger(count, "The number of permits", 1, this.capacity);
  }
}
