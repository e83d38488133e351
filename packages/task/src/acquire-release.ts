import { type Future, OPENED, openingStamp, share, UsageError } from "@pendant/futures";
import { DEFAULT_ENVIRONMENT, type Environment } from "./runtime/environment.ts";
import { runningNode, TaskNode } from "./runtime/node.ts";
import { fromPromise } from "./runtime/promise-future.ts";
import { type AwaitableTask, isTask, type TaskOrPromise } from "./task.ts";

/** A resource from another library, and the duty to release it. */
export interface Lease<T> extends AsyncDisposable {
  /** The resource. */
  readonly value: T;
  /**
   * Releases it, as disposing does. Only the first call does so, and later ones do nothing.
   * Cancel safety: it is shielded.
   */
  release(): AwaitableTask<void>;
}

class OpenLease<T> implements Lease<T> {
  readonly [OPENED]: number = openingStamp();
  readonly value: T;
  private readonly env = runningNode()?.env ?? DEFAULT_ENVIRONMENT;
  private close: ((value: T) => unknown) | undefined;

  constructor(value: T, close: (value: T) => unknown) {
    this.value = share(value);
    this.close = close;
  }

  release(): AwaitableTask<void> {
    const closeOnce = (): unknown => {
      const { close } = this;
      this.close = undefined;
      return close?.(this.value);
    };
    // Outside any task, as after a cancel, it has the clock and the task-locals of its opening.
    const environment = (env: Environment): Environment =>
      env === DEFAULT_ENVIRONMENT ? this.env : env;
    return new TaskNode(closeOnce, { isShield: true, isCall: "any", environment });
  }

  [Symbol.asyncDispose](): PromiseLike<void> {
    return this.release();
  }
}

/**
 * Opens a resource of another library, such as a client from a pool, and gives a lease on it for
 * `await using` or `s.use`. `open` is given a signal that aborts if the wait is cancelled.
 *
 * Cancel safety: `release` is called exactly once. A cancel does not wait for `open`, and a resource
 * that comes after it is released then. So is one that `all` or `race` has to abandon.
 * @throws {UsageError} unless both are functions.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { open } from "node:fs/promises";
 * import { acquireRelease } from "@pendant/task";
 * await using file = await acquireRelease(() => open("/dev/zero"), (file) => file.close());
 * assert.equal((await file.value.read(new Uint8Array(4))).bytesRead, 4);
 * ```
 */
export function acquireRelease<T>(
  open: (signal: AbortSignal) => TaskOrPromise<T>,
  release: (value: T) => unknown,
): Future<Lease<T>> {
  if (typeof open !== "function" || typeof release !== "function") {
    throw new UsageError(
      "acquireRelease takes two functions: acquireRelease(() => pool.connect(), (c) => c.release()).",
    );
  }
  return fromPromise(async (signal) => {
    const opening = open(signal);
    const value = await (isTask(opening) ? new TaskNode<T>(opening) : opening);
    return new OpenLease(value as T, release);
  });
}
