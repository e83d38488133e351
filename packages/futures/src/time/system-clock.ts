import { completeHostTurn, MAX_HOST_DELAY_MS, soon } from "../driver/host-turn.ts";
import { noteHostTurn } from "../driver/pace.ts";
import { afterBackground } from "../driver/run-queue.ts";
import { Clock } from "./clock.ts";

/** A host timer that is this late shows that the event loop was stalled. */
const STALL_MS = 25;
/** After a stall, one turn is too few for a large reply, or for a read on the host's threads. */
const CATCH_UP_MS = 20;

// Taken now, so that a test runner's fake timers cannot swallow the one host timer. On Node,
// `performance` is also a slow getter.
const { setTimeout, clearTimeout, performance: time } = globalThis;

/**
 * Serves every timer from one host timer. That one is left aimed too early rather than moved,
 * because most timeouts are cancelled and a host timer costs far more than a heap entry.
 */
class SystemClock extends Clock {
  private alarm: ReturnType<typeof setTimeout> | undefined = undefined;
  private alarmAt = Infinity;
  private isReleaseQueued = false;

  now(): number {
    return time.now();
  }

  protected override timerAdded(deadline: number): void {
    if (deadline >= this.alarmAt) return;
    clearTimeout(this.alarm);
    this.alarmAt = deadline;
    const delay = Math.max(0, Math.ceil(deadline - this.now()));
    this.alarm = setTimeout(this.ring, Math.min(delay, MAX_HOST_DELAY_MS));
  }

  protected override timersEmptied(): void {
    if (this.isReleaseQueued) return;
    this.isReleaseQueued = true;
    soon(this.release);
  }

  /** Data that came while the event loop was stalled is delivered before any deadline is judged. */
  private readonly ring = (): void => {
    const rangAt = this.now();
    const fireDue = (): void => {
      this.fireDue(rangAt);
      clearTimeout(this.alarm);
      this.alarmAt = Infinity;
      this.timerAdded(this.nextDeadline ?? Infinity);
    };
    const fire = (): void => {
      noteHostTurn();
      // In a busy program, what the host has delivered may still be waiting to be handed on.
      afterBackground(fireDue);
    };
    const afterTurn = (): unknown => soon(() => completeHostTurn(fire));
    if (rangAt < (this.nextDeadline ?? Infinity)) fire();
    else if (rangAt - this.alarmAt > STALL_MS) setTimeout(afterTurn, CATCH_UP_MS);
    else afterTurn();
  };

  /** Lets the process exit, unless a new timer has come meanwhile. */
  private readonly release = (): void => {
    this.isReleaseQueued = false;
    if (this.timerCount > 0) return;
    clearTimeout(this.alarm);
    this.alarmAt = Infinity;
  };
}

/**
 * Real time, as `performance.now()` gives it, and the clock of code outside any task. One host
 * timer serves all of its timers, and keeps the process alive while a finite one is waited for.
 * Equal deadlines fire in the order in which they were set.
 *
 * A timer fires only after the host has delivered the I/O that came by its deadline. After a stall
 * of the event loop, timers wait another 20 ms for I/O that needs several turns.
 */
export const systemClock: Clock = new SystemClock();
