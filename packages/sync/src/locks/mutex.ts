import type { Future } from "@pendant/futures";
import { Permits } from "../gate.ts";
import { Access, Acquire, type LockOptions, tryAcquire } from "./acquire.ts";
import { type Guard, guard } from "./guard.ts";
import { type Locked, locked } from "./locked.ts";

/**
 * A first come, first served lock that may be held across waits. It is not reentrant.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Mutex } from "@pendant/sync";
 * import { all, sleep } from "@pendant/task";
 *
 * const bus = new Mutex();
 * const wire: string[] = [];
 *
 * async function ask(device: string): Promise<void> {
 *   using _held = await bus.lock();
 *   wire.push(`ask ${device}`);
 *   await sleep(2);
 *   wire.push(`hear ${device}`);
 * }
 *
 * await all([() => ask("A"), () => ask("B")]);
 * assert.deepEqual(wire, ["ask A", "hear A", "ask B", "hear B"]);
 * ```
 */
export class Mutex {
  private readonly permits: Permits = new Permits(1);
  private readonly access: Access<Guard> = new Access(this.permits, "a mutex", guard);

  /** Whether the lock is held, or has been handed to a waiter. */
  get isLocked(): boolean {
    return this.permits.available === 0;
  }

  /**
   * Waits for the lock, ahead of the waiters of a lower `priority`.
   *
   * Cancel safety: a dropped wait holds nothing. If it had been handed the lock, the next gets it.
   */
  lock(options?: LockOptions): Future<Guard> {
    return new Acquire(this.access.with(options, "lock"), 1);
  }

  /** Takes the lock if it is free. */
  tryLock(): Guard | undefined {
    return tryAcquire(this.access, 1);
  }

  /**
   * Waits for the lock, calls `callback`, and releases the lock when its work is over.
   * Like a future, it does nothing until it is waited for.
   *
   * The callback may be async, and is then part of the task that waits. It may also give a value, a
   * future or a generator. With a generator, use `yield*` or `await call(mutex.withLock(…))`,
   * because a plain `await` does not compile.
   *
   * Cancel safety: a cancelled wait never calls back; a cancelled callback unwinds, then releases.
   */
  withLock<R>(callback: () => R, options?: LockOptions): Locked<R> {
    return locked(this.access.with(options, "withLock"), 1, callback);
  }
}
