import { type Clock, type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";

/** An operation in several steps. It yields each future that it waits for, and is sent the value. */
export type Steps<T> = Generator<Future<unknown>, T, unknown>;

/**
 * Runs steps as one future. Unlike a task, it can be dropped at once, so their `finally` blocks
 * must not wait. A future that fails ends the steps in the same way: they cannot catch its error.
 */
export class Stepper<T> extends Future<T> {
  private readonly start: (clock: Clock) => Steps<T>;
  private steps: Steps<T> | undefined = undefined;
  private waiting: Future<unknown> | undefined = undefined;

  /** `start` is called at the first poll, with the polling task's clock. */
  constructor(start: (clock: Clock) => Steps<T>) {
    super();
    this.start = start;
  }

  protected poll(cx: Context): Poll<T> {
    this.steps ??= this.start(cx.clock);
    for (let value; !isPending(value = this.waiting?.pend(cx));) {
      const step = this.steps.next(value);
      if (step.done) return step.value;
      this.waiting = step.value;
    }
    return PENDING;
  }

  protected override abandon(): void {
    this.waiting?.drop();
    this.steps?.return(undefined as T);
  }
}
