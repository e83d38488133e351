import type { Future } from "@pendant/futures";

/** A task that has been started. `yield*` and `await` both wait for it, any number of times. */
export interface TaskHandle<T> extends PromiseLike<T> {
  /** Its name in dumps and errors. */
  readonly name: string;
  /** Whether it has ended, cleanup included. */
  readonly isFinished: boolean;
  /** Asks it to stop, and returns at once. Nothing after its present wait will run. */
  cancel(): void;
  /**
   * Waits for it: gives its value, throws its error, or throws `CancelledError`.
   * Cancel safety: dropping the future leaves the task running, and its result in the handle.
   */
  join(): Future<T>;
  /** Lets a task wait with `yield*`, as for `join()`. */
  [Symbol.iterator](): Iterator<symbol, T, unknown>;
}
