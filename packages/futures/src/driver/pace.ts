import { Queue } from "../queue.ts";
import { completeHostTurn, soon } from "./host-turn.ts";

/** A turn is requested this long after the last one. */
const REQUEST_AFTER_MS = 0.25;
/** Work stops if the turn has not come this long after the request. */
const BLOCK_AFTER_MS = 1.75;
/** The clock is read about this often; operations are only counted in between. */
const CHECK_EVERY_MS = 0.25;
const MAX_STRIDE = 128;

// On Node, `performance` is a slow getter.
const time = performance;
const RESOLVED = Promise.resolve();

/**
 * Shares the thread with the host. One budget covers every task and every `await`, and only a
 * host turn renews it, since work can always come back through a fresh microtask.
 */
export class Pace {
  /** Operations between two looks at the clock, adapted to how long they take. */
  stride = 1;
  /** Whether work must wait for `afterHostTurn`. */
  isBlocked = false;
  /** Whether there has been a `noteHostTurn` since the last look at the clock. */
  hasHostTurned = false;
  /** The system clock in whole seconds, or -1 if that must be read again. */
  private knownSecond = -1;
  private untilCheck = 1;
  private checkedAt = 0;
  private sharedAt = 0;
  private turnedAt = 0;
  private requestedAt = Infinity;
  private readonly waiting = new Queue<() => void>();

  /** Counts operations. Gives true when the caller should let others run, or `isBlocked` is set. */
  spend(operations: number): boolean {
    if ((this.untilCheck -= operations) > 0) return false;
    this.check();
    if (this.checkedAt - this.sharedAt < CHECK_EVERY_MS) return this.isBlocked;
    this.sharedAt = this.checkedAt;
    return true;
  }

  /** Calls back when the host has had its turn. Only valid while `isBlocked`. */
  afterHostTurn(callback: () => void): void {
    this.waiting.push(callback);
  }

  /** The system clock in whole seconds, which dates the waits in dumps. It is seldom read. */
  get second(): number {
    if (this.knownSecond < 0) this.readClock();
    return this.knownSecond;
  }

  /** Told that the thread may have been idle. It cannot have been if a turn is still due. */
  expireSecond(): void {
    if (this.requestedAt === Infinity) this.knownSecond = -1;
  }

  private readClock(): number {
    const now = time.now();
    this.knownSecond = now / 1000 | 0;
    return now;
  }

  private check(): void {
    const now = this.readClock();
    const fitting = (this.stride - this.untilCheck) * CHECK_EVERY_MS / (now - this.checkedAt);
    this.untilCheck = this.stride = Math.max(1, Math.min(fitting, this.stride * 4, MAX_STRIDE)) | 0;
    this.checkedAt = now;
    if (this.hasHostTurned) this.turnedAt = now;
    this.hasHostTurned = false;
    if (now - this.requestedAt >= BLOCK_AFTER_MS) this.isBlocked = true;
    else if (this.requestedAt === Infinity && now - this.turnedAt >= REQUEST_AFTER_MS) {
      this.requestedAt = now;
      soon(() => this.isBlocked ? completeHostTurn(() => this.renew()) : this.renew());
    }
  }

  private renew(): void {
    this.isBlocked = false;
    this.requestedAt = Infinity;
    this.turnedAt = this.checkedAt = this.readClock();
    // Starting again from the shortest stride catches work that has become slow.
    this.untilCheck = this.stride = 1;
    this.admitNext();
  }

  /** Lets waiters in one by one, so that those the slice has no room for stay first in line. */
  private readonly admitNext = (): void => {
    if (this.isBlocked || this.waiting.size === 0) return;
    this.waiting.shift()();
    void RESOLVED.then(this.admitNext);
  };
}

/** The budget of this thread. */
export const pace: Pace = new Pace();

/**
 * Saves a mostly idle program from asking for a turn at every wake. Call it only from a callback that
 * comes at most once in a turn. A socket's does not: Bun reads on for as long as there is input.
 */
export function noteHostTurn(): void {
  pace.hasHostTurned = true;
}
