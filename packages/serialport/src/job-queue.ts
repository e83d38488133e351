import { CallbackContext, type Future, runInBackground, systemClock } from "@pendant/futures";
import { isPending, Queue } from "@pendant/futures/internal";

interface Job {
  readonly start: () => Future<unknown>;
  readonly resolve: (value: never) => void;
  readonly reject: (error: unknown) => void;
}

/**
 * Runs futures one at a time, in the order of their calls, and gives their results as promises.
 * Unlike `await`, it ties none to the caller's task, whose end `serialport` would take for an unplug.
 */
export class JobQueue {
  private readonly jobs = new Queue<Job>();
  private readonly cx: CallbackContext;
  private readonly onError: ((error: unknown) => void) | undefined;
  /** The future of the first job, once that has started. */
  private current: Future<unknown> | undefined = undefined;

  /** `onError` sees each job's error before the caller does. */
  constructor(name: string, onError?: (error: unknown) => void) {
    this.onError = onError;
    const resume = (): void => this.advance(false);
    this.cx = new CallbackContext(name, () => runInBackground(resume));
    this.cx.fixedClock = systemClock;
  }

  /** Calls `start` once the earlier jobs have ended, which may be at once. */
  run<T>(start: () => Future<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      this.jobs.push({ start, resolve, reject });
      if (this.jobs.size === 1) this.advance(true);
    });
  }

  /** Lets the jobs that can finish now do so, and fails the rest. */
  cancel(error: Error): void {
    this.advance(false);
    this.current?.drop();
    this.current = undefined;
    while (this.jobs.size > 0) this.jobs.shift().reject(error);
  }

  private advance(isInCall: boolean): void {
    while (this.jobs.size > 0) {
      const job = this.jobs.at(0);
      let settle = job.resolve;
      let outcome: unknown;
      try {
        outcome = (this.current ??= job.start()).pend(this.cx);
        if (isPending(outcome)) return;
      } catch (error) {
        this.onError?.(error);
        settle = job.reject;
        outcome = error;
      }
      this.current = undefined;
      this.jobs.shift();
      // A loop of calls that never wait would keep the host from its timers. The background cannot.
      if (isInCall) runInBackground(() => settle(outcome as never));
      else settle(outcome as never);
    }
  }
}
