import type { Future } from "@pendant/futures";
import { type Gate, Permits } from "../gate.ts";
import { type Access, Acquire, tryAcquire } from "./acquire.ts";
import { type Guard, Hold } from "./guard.ts";

const guard = (gate: Gate, claim: number): Guard => new Hold(gate, claim);

/** A first come, first served lock that may be held across waits. It is not reentrant. */
export class Mutex {
  private readonly permits: Permits = new Permits(1);
  private readonly access: Access<Guard> = { gate: this.permits, reason: "a mutex", guard };

  /** Whether the lock is held, or has been handed to a waiter. */
  get isLocked(): boolean {
    return this.permits.available === 0;
  }

  /**
   * Waits for the lock.
   *
   * Cancel safety: a dropped wait holds nothing. If it had been handed the lock, the next gets it.
   */
  lock(): Future<Guard> {
    return new Acquire(this.access, 1);
  }

  /** Takes the lock if it is free. */
  tryLock(): Guard | undefined {
    return tryAcquire(this.access, 1);
  }
}
