let latest: { task: string; scope: object | undefined; error: CancelledError } | undefined;

/** What waiting for a cancelled task gives, and what the wait of a cancelled async function throws. */
export class CancelledError extends Error {
  override name = "CancelledError";

  /** Describes the cancellation of `task`, with the reason of an abort signal as its cause. */
  constructor(task: string, options?: ErrorOptions) {
    super(`Task "${task}" was cancelled`, options);
  }

  /**
   * The stack would show only the canceller, and costs more than the whole cancel. So does any error
   * on Deno, so siblings of one name that are cancelled together share one, as the listeners of a
   * signal share its reason. @internal
   */
  static withoutStack(task: string, scope: object | undefined): CancelledError {
    if (scope !== undefined && latest?.scope === scope && latest.task === task) return latest.error;
    if (latest === undefined) void Promise.resolve().then(() => latest = undefined);
    const limit = Error.stackTraceLimit;
    Reflect.set(Error, "stackTraceLimit", 0);
    const error = new CancelledError(task);
    Reflect.set(Error, "stackTraceLimit", limit);
    latest = { task, scope, error };
    return error;
  }
}

/** What a wait throws that was still pending when its async function ended by itself. */
export class LeftPendingError extends CancelledError {
  constructor(task: string) {
    super(task);
    this.message = `Task "${task}" ended while this wait was pending, so it was withdrawn. ` +
      "Await it, or start work that must go on with run().";
  }
}

/** Causes may form a cycle. */
const MAX_CAUSES = 8;

/** Whether `error`, or its cause, only answers a cancel or an abort, and so is no news. */
export function isCancellation(error: unknown): boolean {
  for (let depth = 0; typeof error === "object" && depth < MAX_CAUSES; depth++) {
    if (error instanceof CancelledError || (error as Error)?.name === "AbortError") return true;
    error = (error as Error | null)?.cause;
  }
  return false;
}

/** A task had not stopped by the end of its grace period. */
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

/** Every task waits, and nothing is left that could wake one. The message lists them. */
export class DeadlockError extends Error {
  override name = "DeadlockError";
}
