import { type Runnable, RunQueue } from "@pendant/futures/driver";
import { SPIN_MS } from "../wire/protocol.ts";

/** What a poller watches. */
export interface Watched {
  /** Whether anything more is expected. */
  readonly isExpecting: boolean;
  /** Acts on what has arrived, and says whether anything had. */
  collect(): boolean;
  /** Arranges for a message to call `start` when something arrives. */
  listen(): void;
}

const queue = new RunQueue();
const resolved = Promise.resolve();

/**
 * Looks for results for a moment before it leaves them to a message, which takes far longer than a
 * small job. Each look is one step of a run queue, so promises, timers and I/O keep their turns.
 */
export class Poller implements Runnable {
  nextRunnable: Runnable | undefined = undefined;
  private readonly watched: Watched;
  private isActive = false;
  /** When to give up, or 0 if the last look found something. */
  private deadline = 0;
  private readonly schedule = (): void => queue.schedule(this);

  constructor(watched: Watched) {
    this.watched = watched;
  }

  start(): void {
    this.deadline = 0;
    if (this.isActive) return;
    this.isActive = true;
    this.schedule();
  }

  step(): number {
    if (this.look() && this.watched.isExpecting) void resolved.then(this.schedule);
    else this.isActive = false;
    return 0;
  }

  /** Gives whether to look again. */
  private look(): boolean {
    if (!this.watched.collect()) {
      const now = performance.now();
      if (this.deadline === 0) this.deadline = now + SPIN_MS;
      if (now <= this.deadline || !this.watched.isExpecting) return true;
      this.watched.listen();
      // What arrived just before `listen` brings no message.
      if (!this.watched.collect()) return false;
    }
    this.deadline = 0;
    return true;
  }
}
