import { boxed, type Future } from "@pendant/futures";
import type { Gate } from "../gate.ts";
import { Access, Acquire, tryAcquire } from "./acquire.ts";
import { type Guard, guard, LockGuard, released } from "./guard.ts";
import { type Locked, locked } from "./locked.ts";
import { EXCLUSIVE, SHARED, SharedGate, UPGRADABLE, UPGRADE } from "./shared-gate.ts";

/** A shared hold that can become exclusive with no writer coming between. */
export interface UpgradableGuard extends Guard {
  /**
   * Goes ahead of every waiter, waits for the present readers, and gives an exclusive guard.
   * Releasing that one leaves this one held.
   *
   * Cancel safety: a dropped upgrade leaves this guard held, and lets readers in again.
   * @throws {UsageError} if this guard is released.
   */
  upgrade(): Future<Guard>;
  /**
   * Like `upgrade`, but only if there are no readers now.
   * @throws {UsageError} if this guard is released.
   */
  tryUpgrade(): Guard | undefined;
}

class UpgradableLockGuard extends LockGuard implements UpgradableGuard {
  upgrade(): Future<Guard> {
    const wait = new Acquire(this.access(), UPGRADE);
    return boxed({
      pend: (cx) => {
        if (!this.isHeld) throw released();
        return wait.pend(cx);
      },
      drop: () => wait.drop(),
    });
  }

  tryUpgrade(): Guard | undefined {
    return tryAcquire(this.access(), UPGRADE);
  }

  private access(): Access<Guard> {
    if (this.gate === undefined) throw released();
    return new Access(this.gate as Gate, "readers to leave a shared mutex", guard);
  }
}

/**
 * A fair reader/writer lock. Once a writer waits, later readers wait behind it, so a task that
 * takes a second shared lock while holding one can deadlock. A release admits one writer, or all
 * the readers up to the next writer.
 *
 * Cancel safety: a dropped wait holds nothing, and lets in those it was holding up.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SharedMutex } from "@pendant/sync";
 *
 * const mutex = new SharedMutex();
 * const cache = new Map<string, number>();
 *
 * using reading = await mutex.lockUpgradable();
 * if (!cache.has("offset")) {
 *   using _writing = await reading.upgrade(); // No other writer can have come in between.
 *   assert.equal(mutex.tryLockShared(), undefined);
 *   cache.set("offset", 3);
 * }
 * using another = await mutex.lockShared();
 * assert(reading.isHeld && another.isHeld);
 * ```
 */
export class SharedMutex {
  private readonly gate: Gate = new SharedGate();
  private readonly plain: Access<Guard> = new Access(this.gate, "a shared mutex", guard);
  private readonly upgradable: Access<UpgradableGuard> = new Access(
    this.gate,
    "a shared mutex",
    (gate, claim) => new UpgradableLockGuard(gate, claim),
  );

  /** Waits to be the only holder. */
  lock(): Future<Guard> {
    return new Acquire(this.plain, EXCLUSIVE);
  }

  /** Waits to hold the lock beside other readers. */
  lockShared(): Future<Guard> {
    return new Acquire(this.plain, SHARED);
  }

  /** Waits to be the one reader who may upgrade. Plain readers do not wait for it. */
  lockUpgradable(): Future<UpgradableGuard> {
    return new Acquire(this.upgradable, UPGRADABLE);
  }

  /** Like `lock`, but gives `undefined` instead of waiting. */
  tryLock(): Guard | undefined {
    return tryAcquire(this.plain, EXCLUSIVE);
  }

  /** Like `lockShared`, but gives `undefined` instead of waiting. */
  tryLockShared(): Guard | undefined {
    return tryAcquire(this.plain, SHARED);
  }

  /** Like `lockUpgradable`, but gives `undefined` instead of waiting. */
  tryLockUpgradable(): UpgradableGuard | undefined {
    return tryAcquire(this.upgradable, UPGRADABLE);
  }

  /** Holds the lock alone while `callback` works. Cancel safety: as for `Mutex.withLock`. */
  withLock<R>(callback: () => R): Locked<R> {
    return locked(this.plain, EXCLUSIVE, callback);
  }

  /** Holds a shared lock while `callback` works. Cancel safety: as for `Mutex.withLock`. */
  withSharedLock<R>(callback: () => R): Locked<R> {
    return locked(this.plain, SHARED, callback);
  }
}
