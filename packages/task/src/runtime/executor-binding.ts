import { UsageError } from "@pendant/futures";
import { pace } from "@pendant/futures/driver";
import { outsideAsyncTask } from "./async-context.ts";
import { asyncHooks } from "./context-slot.ts";
import type { Fiber } from "./fiber.ts";
import type { Executor, Job } from "./executor.ts";

/** Fixed, so that a manual executor repeats the same order on every run. */
const FUEL = 64;

type InContext = (step: () => void) => void;

/** Captures the async context. Browsers have none. */
function captureContext(): InContext {
  const snapshot = outsideAsyncTask(() => asyncHooks()?.AsyncLocalStorage.snapshot());
  return snapshot ?? ((step: () => void) => step());
}

/** Shows one tree's fibers to a user's executor as jobs, which run in that tree's async context. */
export class ExecutorBinding {
  private readonly executor: Executor;
  private readonly inContext = captureContext();
  private readonly jobs = new WeakMap<Fiber, Job>();
  private isScheduling = false;

  constructor(executor: Executor) {
    this.executor = executor;
  }

  schedule(fiber: Fiber): void {
    this.isScheduling = true;
    try {
      this.executor.schedule(this.jobs.get(fiber) ?? this.makeJob(fiber));
    } finally {
      this.isScheduling = false;
    }
  }

  private makeJob(fiber: Fiber): Job {
    const job: Job = {
      get name(): string {
        return fiber.name;
      },
      get isFinished(): boolean {
        return fiber.isFinished;
      },
      run: (budget = FUEL): void => {
        pace.expireSecond();
        if (!this.isScheduling) return this.inContext(() => fiber.step(budget));
        throw new UsageError(
          "An executor ran a job inside schedule(). Queue it, and run it later.",
        );
      },
    };
    this.jobs.set(fiber, job);
    return job;
  }
}
