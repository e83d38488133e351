import { checkOptions } from "@pendant/futures";

/**
 * A worker was lost. What it threw, if anything, is the `cause`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { WorkerError, WorkerPool } from "@pendant/task/worker";
 *
 * await using pool = new WorkerPool(new URL("./missing.ts", import.meta.url));
 * const error = await pool.run("add", 1, 2).catch((error) => error);
 * assert.ok(error instanceof WorkerError);
 * assert.equal(error.kind, "load");
 * ```
 */
export class WorkerError extends Error {
  override name = "WorkerError";
  /** Whether its module failed to load, it ended by itself, or `terminate` ended it. */
  readonly kind: "load" | "crash" | "terminated";

  /** Describes a loss of the given kind. */
  constructor(kind: WorkerError["kind"], message: string, options?: ErrorOptions) {
    checkOptions(options, ["cause"], "WorkerError");
    super(message, options);
    this.kind = kind;
  }
}

/** What a job fails with when its pool is terminated. */
export function terminated(): WorkerError {
  return new WorkerError("terminated", "The pool was terminated before this job had finished.");
}

/** Whether `error` only says that `terminate` was called, which need not be reported. */
export function isTermination(error: unknown): boolean {
  return error instanceof WorkerError && error.kind === "terminated";
}

/** The message of anything thrown, for quoting in another error. */
export function messageOf(error: unknown): string {
  return String((error as Error | undefined)?.message ?? error);
}
