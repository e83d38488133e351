import { CallbackContext, type Clock, Timer } from "@pendant/futures";
import { CancelledError, isCancellation, WithdrawnError } from "../errors.ts";
import { causes } from "./failures.ts";

/** One cancel, which every task that it reaches shares. */
export class Cancellation {
  readonly cause: unknown;
  /** The first error with which another library has answered the abort. */
  answer: unknown = undefined;
  /** Tasks that were woken before a deadline, and may poll once more before its cancel lands. */
  lastPolls: Set<object> | undefined = undefined;
  private errors: Map<string, WithdrawnError> | undefined = undefined;

  constructor(cause: unknown) {
    this.cause = cause;
  }

  /** An error costs more than the rest of a cancel, so tasks of one name share theirs. */
  errorFor(task: string): WithdrawnError {
    const errors = this.errors ??= new Map();
    return errors.get(task) ?? errors.set(task, new WithdrawnError(task, this.cause)).get(task);
  }

  /** The errors in `error` that do more than answer this cancel. */
  newsIn(error: unknown): unknown[] {
    if (error instanceof CancelledError) return [];
    this.answer ??= causes(error).find(isCancellation);
    return causes(error).filter((cause) => !isCancellation(cause));
  }
}

/** Calls back from the clock, even after no time. The callback may cancel tasks, but not run them. */
export function callLater(clock: Clock, ms: number, callback: () => void): Timer {
  const timer = Timer.after(clock, Math.max(ms, 0.001));
  timer.expired(new CallbackContext("grace period", callback));
  return timer;
}
