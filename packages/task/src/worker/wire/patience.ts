/** How long to keep looking: enough for the other side to wake from its sleep and answer. */
const SPIN_MS = 0.1;
/** However often looking has been in vain, it is tried again after this many waits. */
const MAX_PENALTY = 255;

/** How many threads can run at once. */
export const CORES: number = navigator.hardwareConcurrency;

/**
 * Decides whether a thread keeps looking at shared memory before it sleeps. Looking makes a small
 * job ten times faster than a message does. It only burns CPU when jobs are slow or far apart, or
 * when the other side needs this very core, so each failure doubles the waits that go without it.
 */
export class Patience {
  private state: "not waiting" | "looking" | "given up" = "not waiting";
  private deadline = 0;
  private penalty = 0;
  private waitsToSkip = 0;

  /** Called after each look in vain. Gives whether to look again. */
  lasts(): boolean {
    if (this.state === "not waiting") {
      this.state = this.waitsToSkip > 0 ? "given up" : "looking";
      if (this.waitsToSkip > 0) this.waitsToSkip--;
      else this.deadline = performance.now() + SPIN_MS;
    } else if (this.state === "looking" && performance.now() > this.deadline) {
      this.state = "given up";
      this.waitsToSkip = this.penalty;
      this.penalty = Math.min(this.penalty * 2 + 1, MAX_PENALTY);
    }
    return this.state === "looking";
  }

  /** Called when the wait is over, whether or not the thread slept. */
  endWait(): void {
    if (this.state === "looking" && this.penalty > 0) this.penalty--;
    this.state = "not waiting";
  }
}
