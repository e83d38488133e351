import type { Future } from "@pendant/futures";
import type { Receiver } from "@pendant/sync";

/**
 * A channel's receiver whose items come from a task of some scope. Closing it, or the last of its
 * clones, cancels that task, and the scope waits for the task to end. Leaving a `for await` loop
 * does not close it.
 *
 * A failure of the task is reported in one place. A receive throws it after the last item, or
 * `stop` does. If neither has, it fails the scope, or goes to the scope's `onError`.
 *
 * If the scope cancels the task, the buffered items can be received until the scope's cleanup.
 * After them, a receiver inside the scope gets `CLOSED`. One outside it throws `CancelledError`, so
 * that a part of the items never passes for all of them.
 */
export interface TaskSequence<T> extends Receiver<T>, AsyncDisposable {
  /** Makes another receiver of the same items, to be closed separately. */
  clone(): TaskSequence<T>;
  /**
   * Closes this receiver and, if it was the last, waits until the task has cleaned up. It throws a
   * failure that nobody had received. `await using` and a scope's `use` call it.
   *
   * Cancel safety: once polled, the task stops regardless, and a failure goes to its scope.
   */
  stop(): Future<void>;
}

/** Settings of a sequence. */
export interface SequenceOptions {
  /** How many items may wait to be received. 1 by default. */
  readonly capacity?: number;
  /** The name of its task in dumps and errors. */
  readonly name?: string;
}
