import { checkOptions } from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import type { Executor, Job } from "../runtime/executor.ts";

/** Why a manual executor has nothing to run: its tasks have all ended, or some still wait. */
export type StallStatus = "finished" | "waiting";

/** Settings of a manual executor. */
export interface ManualExecutorOptions {
  /** Picks which of `count` woken tasks runs next. By default 0, the oldest. */
  readonly pick?: (count: number) => number;
  /** Says how many futures the next step may poll before it is pre-empted. By default 64. */
  readonly budget?: () => number;
  /** Called when a task is woken while none was ready: the moment to arrange a run. */
  readonly onReady?: () => void;
}

/**
 * Runs tasks only when it is told to, so that a test or a host's own loop decides when. An async
 * function also needs the host's microtasks to run between steps. For tests, `simulate` does all of
 * this for you.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedClock } from "@pendant/futures";
 * import { ManualExecutor, run, sleep } from "@pendant/task";
 *
 * const executor = new ManualExecutor(), clock = new SimulatedClock();
 * const running = run(sleep(1000), { executor, clock });
 * assert.equal(executor.runUntilStalled(), "waiting");
 * clock.advance(1000);
 * assert.equal(executor.runUntilStalled(), "finished");
 * await running;
 * ```
 */
export class ManualExecutor implements Executor {
  /** How many times a task was queued, a step was run, and a task ended. */
  readonly counts: { wakes: number; steps: number; completions: number } = {
    wakes: 0,
    steps: 0,
    completions: 0,
  };
  private readonly ready = new Queue<Job>();
  private readonly unfinished = new Set<Job>();
  private readonly options: ManualExecutorOptions;

  /** Makes an executor with no tasks. */
  constructor(options: ManualExecutorOptions = {}) {
    checkOptions(options, ["pick", "budget", "onReady"], "ManualExecutor");
    this.options = options;
  }

  /** Queues a woken task. */
  schedule(job: Job): void {
    this.counts.wakes++;
    this.unfinished.add(job);
    this.ready.push(job);
    if (this.ready.size === 1) this.options.onReady?.();
  }

  /** Runs one woken task until it suspends. Gives false if none was ready. */
  step(): boolean {
    if (this.ready.size === 0) return false;
    const job = this.ready.takeAt(this.options.pick?.(this.ready.size) ?? 0);
    this.counts.steps++;
    job.run(this.options.budget?.());
    if (job.isFinished && this.unfinished.delete(job)) this.counts.completions++;
    return true;
  }

  /** Runs tasks until none is ready. It does not return while one is always ready. */
  runUntilStalled(): StallStatus {
    while (this.step());
    return this.unfinished.size === 0 ? "finished" : "waiting";
  }
}
