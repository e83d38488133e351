import { runInBackground, UsageError } from "@pendant/futures";
import { pace, type Runnable, RunQueue } from "@pendant/futures/driver";
import { resume } from "./async-context.ts";

/** A task, as an executor sees it. A task is the same job each time it is scheduled. */
export interface Job {
  /** The task's name. */
  readonly name: string;
  /** Whether the task has ended, and so will not be scheduled again. */
  readonly isFinished: boolean;
  /**
   * Runs the task until it next suspends, or has polled `budget` futures (64 by default). It does
   * not throw what the task throws.
   */
  run(budget?: number): void;
}

/**
 * A queue and a policy: it decides when the tasks that have been woken run. Each job still runs in
 * its own task's `AsyncLocalStorage` context.
 */
export interface Executor {
  /** Must call `job.run()` once, later: never from inside this call. */
  schedule(job: Job): void;
}

/**
 * First in, first out, on the host's microtasks, with a turn for the host's timers and I/O about
 * every 2 ms. An executor of your own can pass its jobs on to it.
 *
 * A wait that is ready does not go through the queue. A generator that keeps finding its waits
 * ready is sent to the back after 16 to 128 of them, fewer when they are slow.
 */
export const defaultExecutor: Executor = {
  // Tasks that use this executor directly are put straight on its queue, and do not come here.
  schedule: (job) => runInBackground(() => job.run()),
};

/** Fixed, so that a manual executor repeats the same order on every run. */
const FUEL = 64;

type Schedulable = Runnable & Omit<Job, "run">;
const queue = new RunQueue(resume);
const jobs = new WeakMap<Schedulable, Job>();
let scheduling: Job | undefined;

/** Has `executor` run one step of `task`. */
export function schedule(executor: Executor, task: Schedulable): void {
  if (executor === defaultExecutor) return queue.schedule(task);
  executor.schedule(scheduling = jobs.get(task) ?? makeJob(task));
  scheduling = undefined;
}

function makeJob(task: Schedulable): Job {
  const job: Job = {
    get name(): string {
      return task.name;
    },
    get isFinished(): boolean {
      return task.isFinished;
    },
    run(budget = FUEL): void {
      pace.expireSecond();
      if (scheduling !== job) return void resume(task.snapshot, () => task.step(budget), task);
      throw new UsageError("An executor ran a job inside schedule(). Queue it, and run it later.");
    },
  };
  jobs.set(task, job);
  return job;
}
