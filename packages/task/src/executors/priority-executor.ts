import { UsageError } from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import { defaultExecutor, type Executor, type Job } from "../runtime/executor.ts";

interface Level extends Executor {
  readonly priority: number;
  readonly ready: Queue<Job>;
}

/**
 * Always runs the ready task of the highest priority, and tasks of equal priority in the order in
 * which they were woken. A task that is always ready starves those below it, though never the
 * host's timers and I/O.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { all, PriorityExecutor, withExecutor, yieldNow } from "@pendant/task";
 *
 * const priorities = new PriorityExecutor();
 * const order: string[] = [];
 * function* work(name: string) {
 *   yield* yieldNow();
 *   order.push(name);
 * }
 * await all([
 *   withExecutor(priorities.at(0), work("logging")),
 *   withExecutor(priorities.at(9), work("control")),
 * ]);
 * assert.deepEqual(order, ["control", "logging"]);
 * ```
 */
export class PriorityExecutor implements Executor {
  /** Highest first. */
  private readonly levels: Level[] = [];
  private readonly runHighest: Job = {
    name: "PriorityExecutor",
    isFinished: false,
    run: () => this.levels.find((level) => level.ready.size > 0)!.ready.shift().run(),
  };

  /**
   * The executor for tasks of one priority. Higher runs first. Each priority used is kept, so
   * use a few fixed ones.
   * @throws {UsageError} if `priority` is not a finite number.
   */
  at(priority: number): Executor {
    if (!Number.isFinite(priority)) {
      throw new UsageError(`A priority must be a finite number, not ${priority}.`);
    }
    return this.levels.find((level) => level.priority === priority) ?? this.addLevel(priority);
  }

  /** Queues a job at priority 0. */
  schedule(job: Job): void {
    this.at(0).schedule(job);
  }

  private addLevel(priority: number): Level {
    const ready = new Queue<Job>();
    const schedule = (job: Job): void => {
      ready.push(job);
      defaultExecutor.schedule(this.runHighest);
    };
    const level = { priority, ready, schedule };
    this.levels.push(level);
    this.levels.sort((a, b) => b.priority - a.priority);
    return level;
  }
}
