import { type Clock, Context, PENDING, systemClock } from "@pendant/futures";
import { ambient, type Runnable, RunQueue } from "@pendant/futures/driver";
import type { Sink } from "../endpoint.ts";
import { StreamError } from "../errors.ts";

const background = new RunQueue();

/** What a pump works for. */
export interface Load {
  /** Moves whatever can move. */
  advance(): void;
  /** Wakes a task that is waiting on it, which will call `advance`. */
  nudge(): void;
}

/** The context in which a sink is polled, so that it goes on whether or not a task is waiting. */
export class Pump extends Context implements Runnable {
  readonly name = "a Writer";
  readonly isFinished = false;
  /** That of the task that last used the writer, so that a sink can run on simulated time. */
  clock: Clock = systemClock;
  /** Whether the sink is being called, or has given `PENDING` and no wake since. */
  isBlocked = false;
  nextRunnable: Runnable | undefined = undefined;
  private isQueued = false;
  private readonly sink: Sink;
  private readonly load: Load;

  constructor(sink: Sink, load: Load) {
    super();
    this.sink = sink;
    this.load = load;
  }

  wake(): void {
    this.isBlocked = false;
    // Under an executor that is stepped by hand, the background queue may never get to run.
    this.load.nudge();
    if (this.isQueued) return;
    this.isQueued = true;
    background.schedule(this);
  }

  step(): number {
    this.isQueued = false;
    this.load.advance();
    return 0;
  }

  /** Offers bytes to the sink, and says how many it took: 0 if it must be waited for. */
  write(bytes: Uint8Array): number {
    this.enter();
    const count = this.sink.pollWrite(this, bytes);
    if (count === PENDING) return 0;
    this.isBlocked = false;
    if (Number.isInteger(count) && count >= 1 && count <= bytes.length) return count;
    throw new StreamError(
      `pollWrite gave ${count} for ${bytes.length} bytes. It must give how many it took, or PENDING.`,
    );
  }

  /** Polls the sink's flush, and says whether it has finished. */
  flush(): boolean {
    this.enter();
    if (this.sink.pollFlush?.(this) === PENDING) return false;
    this.isBlocked = false;
    return true;
  }

  stop(): void {
    this.isBlocked = true;
    this.clearWakers();
  }

  private enter(): void {
    this.isBlocked = true;
    if (ambient.cx !== undefined) this.clock = ambient.cx.clock;
  }
}
