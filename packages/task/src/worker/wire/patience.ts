/** How long to keep looking: a little more than a sleep and a wake by message cost. */
const SPIN_MS = 0.1;
/** After a wait longer than this, the next is unlikely to be short enough to spin for. */
const HOPELESS_MS = 3 * SPIN_MS;

/** How many threads can run at once. */
export const CORES: number = navigator.hardwareConcurrency;

/**
 * Decides how long a thread keeps looking at shared memory before it sleeps. Looking makes a small
 * job ten times faster than a message does, but only burns CPU when jobs are slow or far apart.
 */
export class Patience {
  /** When the present wait began, or 0. */
  private since = 0;
  private isHopeful = false;

  /** Called after each look in vain. Gives whether to look again. */
  lasts(): boolean {
    const now = performance.now();
    if (this.since === 0) this.since = now;
    return this.isHopeful && now - this.since < SPIN_MS;
  }

  /** Called when the wait is over, whether or not the thread slept. */
  reward(): void {
    if (this.since === 0) return;
    this.isHopeful = CORES > 1 && performance.now() - this.since < HOPELESS_MS;
    this.since = 0;
  }
}
