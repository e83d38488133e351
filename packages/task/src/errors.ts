import { TimeoutError } from "@pendant/futures";
import { WITHDRAWN } from "@pendant/futures/driver";

/**
 * When an async function is cancelled, each of its pending waits throws this. If none is pending,
 * the next one does, even if it is ready. Waiting for a cancelled task throws it too. Its `cause`
 * says why. Siblings that are cancelled together may get the same error object.
 *
 * A `catch` should rethrow it. If the function returns a value instead, that value is its result.
 * `attempt` and `retry` never capture their caller's cancel. Another task's `CancelledError`, which
 * can arrive through a shared promise, is an ordinary failure.
 *
 * A withdrawn wait that nobody handles is printed, and does not end the process. If it is inside an
 * async helper that nobody awaits, that holds only under `main`. Elsewhere the helper's promise is
 * an unhandled rejection, like any other.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { CancelledError, run, sleep } from "@pendant/task";
 *
 * const running = run(sleep(60_000));
 * running.cancel();
 * await assert.rejects(running, CancelledError);
 * ```
 */
export class CancelledError extends Error {
  override name = "CancelledError";

  /** Describes the cancellation of `task`. Its `cause` says why. */
  constructor(task: string, options?: ErrorOptions) {
    super(`Task "${task}" was cancelled`, options);
  }
}

/** What a withdrawn wait throws. It may reach code that only shares work with the task. */
export class WithdrawnError extends CancelledError {
  get [WITHDRAWN](): true {
    return true;
  }

  constructor(task: string, cause: unknown) {
    super(task, { cause });
    this.message += ", which withdrew the waits that began inside it. If other code shares " +
      "this work, start it with detach() or a Lazy.";
  }
}

/** Causes may form a cycle. */
const MAX_CAUSES = 8;

/** Whether `error`, or its cause, only answers a cancel or an abort, and so is no news. */
export function isCancellation(error: unknown): boolean {
  for (let depth = 0; typeof error === "object" && depth < MAX_CAUSES; depth++) {
    if (error instanceof TimeoutError) return false;
    // Clients have names of their own for it, such as axios's `CanceledError`.
    if (/(Abort|Cancel|Cancell?ed)Error$/.test((error as Error | null)?.name ?? "")) return true;
    error = (error as Error | null)?.cause;
  }
  return false;
}

/**
 * A task had not stopped by the end of its grace period. What Pendant does then depends on what is
 * stuck:
 *
 * - An async function is abandoned. If the cancel has yet to land, its next wait throws, and no
 *   other wait resumes.
 * - A generator's `finally` is abandoned, and only cleanup that needs no wait still runs.
 * - The work of a `shield`, or a `drain` child, is cancelled.
 * - A `defer` or `use` entry is cancelled, and the next entry runs.
 *
 * The callers of an abandoned function then unwind, though it may still be running. So a lock that
 * a caller holds for it, as with `yield* mutex.withLock(fn)`, is released.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { GraceError, never, run, scope } from "@pendant/task";
 *
 * const stop = new AbortController();
 * const work = scope(async (s) => {
 *   s.defer(() => never()); // This cleanup hangs.
 *   stop.abort();
 *   await never();
 * });
 * const running = run(work, { signal: stop.signal, grace: 10 });
 * await assert.rejects(running, GraceError);
 * ```
 */
export class GraceError extends Error {
  override name = "GraceError";
  /** The name of the task. */
  readonly task: string;
  /** What it was waiting for. */
  readonly waitingFor: readonly string[];

  /** Describes a task that was stuck at `stage` for `grace` milliseconds. */
  constructor(
    task: string,
    stage: string,
    waitingFor: readonly string[],
    grace: number,
    remedy = "Put a timeout on that wait, or raise the `grace` option.",
  ) {
    const wait = waitingFor.length > 0 ? `, waiting for ${waitingFor.join(" or ")}` : "";
    super(
      `Task "${task}" was still ${stage} after its grace period of ${grace} ms${wait}. ${remedy}`,
    );
    this.task = task;
    this.waitingFor = waitingFor;
  }
}

/**
 * Every task waits, and nothing is left that could wake one. The message lists them.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { channel } from "@pendant/sync";
 * import { DeadlockError } from "@pendant/task";
 * import { simulate } from "@pendant/task/testing";
 *
 * async function stuck() {
 *   const { receiver } = channel<string>(1);
 *   await receiver.receive(); // Nobody sends.
 * }
 * await assert.rejects(simulate(stuck, { patience: 0 }), DeadlockError);
 * ```
 */
export class DeadlockError extends Error {
  override name = "DeadlockError";
}
