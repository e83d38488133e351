import { TimeoutError } from "@pendant/futures";
import { WITHDRAWN } from "@pendant/futures/driver";

/** What waiting for a cancelled task gives, and what the wait of a cancelled async function throws. */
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
