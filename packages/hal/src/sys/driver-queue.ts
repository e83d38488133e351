import { type Future, FutureList, PENDING, type Result, unwrap, waitUntil } from "@pendant/futures";
import { DeviceError } from "../errors.ts";
import type { Job } from "./file-calls.ts";

// Taken now, so that a test runner's fake timers cannot hold up an open or a close.
const { setTimeout, clearTimeout, performance } = globalThis;

const MAX_CHECK_MS = 16;
/** How long a synchronous method waits for a device. One that is well answers in 1 to 3 ms. */
const BRIEF_MS = 20;
/** And how long for a thread to start, which is up to the processor and not the device. */
const THREAD_START_MS = 1000;
const NAP_MS = 0.05;

/** Some business with a driver. It yields jobs, and is sent their results. */
export type Exchange<T> = Generator<Job, T, number[]>;

/** An exchange that has been queued. It runs to its end whether or not anybody waits. */
export class Request<T> {
  outcome: Result<T> | undefined = undefined;
  private readonly waiters = new FutureList();
  private readonly listeners: (() => void)[] = [];

  /** Gives its value, or throws its error. */
  wait(reason: string): Future<T> {
    const check = (): T | typeof PENDING => this.outcome ? unwrap(this.outcome) : PENDING;
    return waitUntil({ waiters: this.waiters, reason, check });
  }

  /** Waits for its end, whatever the outcome. */
  ended(reason: string): Future<void> {
    const check = (): void | typeof PENDING => this.outcome ? undefined : PENDING;
    return waitUntil({ waiters: this.waiters, reason, check });
  }

  /** Calls `listener` at its end, or now if that has come. */
  onEnd(listener: () => void): void {
    if (this.outcome === undefined) this.listeners.push(listener);
    else listener();
  }

  end(outcome: Result<T>): void {
    this.outcome = outcome;
    for (const listener of this.listeners) listener();
    this.waiters.resolveAll();
  }
}

/**
 * Runs the exchanges of one file in turn, without blocking. A USB driver waits seconds for a device
 * that does not answer, and any driver's close waits up to 30 s for output, as does an open meanwhile.
 */
export class DriverQueue {
  /** From this time on, every wait of the driver's that allows it is cut short. */
  interruptAt = Infinity;
  /** Whether that has been done to the latest job. */
  hasInterrupted = false;
  private readonly path: string;
  private readonly queue: [Exchange<unknown>, Request<unknown>][] = [];
  private job: Job | undefined = undefined;
  private jobStartedAt = 0;
  private timer: ReturnType<typeof setTimeout> | undefined = undefined;
  private checkMs = 1;

  constructor(path: string) {
    this.path = path;
  }

  get isIdle(): boolean {
    this.check();
    return this.queue.length === 0;
  }

  /** If none of its jobs takes any time, it has ended by the time that this returns. */
  run<T>(exchange: Exchange<T>): Request<T> {
    const request = new Request<T>();
    if (this.queue.push([exchange, request]) === 1) this.advance((first) => first.next());
    return request;
  }

  /**
   * For a synchronous method: holds this thread for as long as a sound device needs, and not at all
   * behind a job that has overrun that already. Gives whether `request` has ended.
   */
  waitBriefly(request: Request<unknown>): boolean {
    this.check();
    const latest = performance.now() + THREAD_START_MS;
    let deadline = this.jobStartedAt + BRIEF_MS;
    return this.block(request, (now) => {
      if (this.job!.isWaitingForThread) deadline = Math.min(now + BRIEF_MS, latest);
      return now >= deadline;
    });
  }

  /** Holds this thread until `request` ends, or `isTooLate`. Gives whether it has ended. */
  block(request: Request<unknown>, isTooLate: (now: number) => boolean): boolean {
    const never = new Int32Array(new SharedArrayBuffer(4));
    while (request.outcome === undefined && !isTooLate(performance.now())) {
      Atomics.wait(never, 0, 0, NAP_MS);
      this.check();
    }
    return request.outcome !== undefined;
  }

  private advance(resume: (exchange: Exchange<unknown>) => IteratorResult<Job, unknown>): void {
    const [exchange, request] = this.queue[0];
    let outcome: Result<unknown> | undefined;
    this.job = undefined;
    try {
      const step = resume(exchange);
      if (step.done) outcome = { ok: true, value: step.value };
      else this.job = step.value;
    } catch (error) {
      outcome = { ok: false, error };
    }
    if (outcome === undefined) {
      this.jobStartedAt = performance.now();
      this.checkMs = 1;
      this.hasInterrupted = false;
      return this.check();
    }
    this.queue.shift();
    const hasNext = this.queue.length > 0;
    request.end(outcome);
    if (hasNext) this.advance((next) => next.next());
  }

  private check(): void {
    const { job, path } = this;
    if (job === undefined) return;
    let results: number[] | undefined;
    try {
      results = job.finish();
    } catch (cause) {
      const reason = `the thread for its driver's calls failed. ${(cause as Error).message}`;
      const error = new DeviceError({ kind: "io", operation: "reach", path, reason, cause });
      this.stopTimer();
      return this.advance((exchange) => exchange.throw(error));
    }
    if (results !== undefined) {
      this.stopTimer();
      return this.advance((exchange) => exchange.next(results));
    }
    // A signal that comes just before a wait begins is missed, so it is sent at every check.
    this.hasInterrupted = performance.now() >= this.interruptAt;
    if (this.hasInterrupted) job.interrupt();
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      this.checkMs = Math.min(this.checkMs * 1.25, MAX_CHECK_MS);
      this.check();
    }, this.checkMs);
  }

  private stopTimer(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
