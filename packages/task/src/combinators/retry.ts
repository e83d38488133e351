import { checkOptions, type ClockOptions, now, ready, sleep, UsageError } from "@pendant/futures";
import { causes } from "../runtime/failures.ts";
import { makeAwaitable, taskOf } from "../task-of.ts";
import type { AwaitableTask, Task, TaskOrPromise } from "../task.ts";

/** How `retry` spaces and ends its attempts. */
export interface RetryOptions extends ClockOptions {
  /** How many attempts may follow the first. 5 by default; may be `Infinity`. */
  readonly retries?: number;
  /** The delay before the first retry, in milliseconds, which then doubles. 100 by default. */
  readonly minDelay?: number;
  /** The longest delay, in milliseconds. 30,000 by default. */
  readonly maxDelay?: number;
  /** Each delay is multiplied by e^x, where x is normal with this deviation. 0.2 by default. */
  readonly jitter?: number;
  /** Says whether an error is worth another attempt. By default all are. */
  readonly shouldRetry?: (error: unknown, attempt: number) => boolean;
  /** Told of each failure that will be retried, and of the delay before that. */
  readonly onRetry?: (error: unknown, attempt: number, delay: number) => void;
  /** The source of jitter, like `Math.random`. */
  readonly random?: () => number;
}

/** An attempt that has lasted this long was a healthy run. */
const HEALTHY_MS = 30_000;

const RETRY_OPTIONS = [
  "retries",
  "minDelay",
  "maxDelay",
  "jitter",
  "shouldRetry",
  "onRetry",
  "random",
  "clock",
] as const;

/**
 * Calls `fn` with the attempt's number, from 1, until a call succeeds. The delay between attempts
 * doubles, and stays between `minDelay` and `maxDelay`. When it gives up, it throws the latest
 * error. A `UsageError` is never retried.
 *
 * After an attempt that lasted 30 seconds, the delay starts again from `minDelay`, so a link that
 * was up for a day reconnects promptly. The count of attempts goes on, so give such a link
 * `retries: Infinity`.
 *
 * Cancel safety: that of the attempt under way. No attempt starts after a cancel.
 * @throws {UsageError} if `fn` is not a function, or a setting is negative or NaN.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { retry } from "@pendant/task";
 *
 * async function connect(attempt: number) {
 *   if (attempt < 3) throw new Error("connection refused");
 *   return `connected at attempt ${attempt}`;
 * }
 * assert.equal(await retry(connect, { minDelay: 1 }), "connected at attempt 3");
 * ```
 */
export function retry<T>(
  fn: (attempt: number) => TaskOrPromise<T>,
  options: RetryOptions = {},
): AwaitableTask<T> {
  if (typeof fn !== "function") {
    throw new UsageError("A task runs only once, so retry needs a function: retry(() => task()).");
  }
  checkOptions(options, RETRY_OPTIONS, "retry");
  checkNotNegative(options.retries, "retries");
  checkNotNegative(options.minDelay, "minDelay");
  checkNotNegative(options.maxDelay, "maxDelay");
  checkNotNegative(options.jitter, "jitter");
  return new Retry(attempts(fn, options)) as never;
}

/** A generator that has finished would give `undefined` to a second waiter, so this refuses one. */
class Retry<T> {
  declare private steps: Task<T> | undefined;

  constructor(steps: Task<T>) {
    this.steps = steps;
  }

  [Symbol.iterator](): Task<T> {
    const { steps } = this;
    this.steps = undefined;
    if (steps !== undefined) return steps;
    throw new UsageError("This task has already run. Call retry again.");
  }
}

makeAwaitable(Retry);

function* attempts<T>(fn: (attempt: number) => TaskOrPromise<T>, options: RetryOptions): Task<T> {
  const { retries = 5, shouldRetry, onRetry } = options;
  const { clock } = options;
  // With no delays, there is nothing that a healthy run could start again.
  const time = (): number => options.minDelay === 0 ? 0 : clock?.now() ?? now();
  for (let attempt = 1, failures = 1;; attempt++, failures++) {
    const startedAt = time();
    try {
      return yield* taskOf(fn, attempt);
    } catch (error) {
      if (attempt > retries || causes(error).some(isFinal)) throw error;
      if (shouldRetry !== undefined && !shouldRetry(error, attempt)) throw error;
      if (time() - startedAt >= HEALTHY_MS) failures = 1;
      const delay = backoff(failures, options);
      onRetry?.(error, attempt, delay);
      yield* delay === 0 ? ready() : sleep(delay, { clock });
    }
  }
}

function checkNotNegative(value: number | undefined, name: string): void {
  if ((value ?? 0) >= 0) return;
  throw new UsageError(`retry's ${name} must be 0 or more, not ${value}.`);
}

function isFinal(error: unknown): boolean {
  return error instanceof UsageError;
}

function backoff(failures: number, options: RetryOptions): number {
  const { minDelay = 100, maxDelay = 30_000, jitter = 0.2, random = Math.random } = options;
  if (minDelay === 0) return 0;
  // The Box-Muller transform.
  const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const delay = minDelay * 2 ** (failures - 1) * (jitter === 0 ? 1 : Math.exp(jitter * normal));
  return Math.max(minDelay, Math.min(delay, maxDelay));
}
