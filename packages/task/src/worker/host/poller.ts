import { type Runnable, RunQueue } from "@pendant/futures/driver";
import { Patience } from "../wire/patience.ts";

/** What a poller watches. */
export interface Watched {
  /** Whether anything more is expected. */
  readonly isExpecting: boolean;
  /** Whether looking again could only hold up what is expected. */
  readonly mustYield: boolean;
  /** Acts on what has arrived, and says whether anything had. */
  collect(): boolean;
  /** Arranges for a message to call `start` when something arrives. */
  listen(): void;
}

const queue = new RunQueue();
const resolved = Promise.resolve();

/**
 * Looks for results for a moment before it leaves them to a message. Each look is one step of a
 * run queue, so promises, timers and I/O keep their turns.
 */
export class Poller implements Runnable {
  nextRunnable: Runnable | undefined = undefined;
  private readonly watched: Watched;
  private readonly patience = new Patience();
  private isActive = false;
  private readonly schedule = (): void => queue.schedule(this);

  constructor(watched: Watched) {
    this.watched = watched;
  }

  start(): void {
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
    const { watched, patience } = this;
    if (!watched.collect()) {
      if (!watched.isExpecting) return false;
      if (!watched.mustYield && patience.lasts()) return true;
      watched.listen();
      // What arrived just before `listen` brings no message.
      if (!watched.collect()) return false;
    }
    patience.endWait();
    return true;
  }
}
