import {
  type Context,
  Future,
  PENDING,
  type Poll,
  type Result,
  unwrap,
  Waker,
} from "@pendant/futures";
import { discard } from "@pendant/futures/driver";

type Start<T> = (signal: AbortSignal) => PromiseLike<T>;

/** Every wait of this package for a promise, which is how the test kit knows of them. */
export class PromiseFuture<T> extends Future<T> {
  private readonly waker = new Waker();
  private start: Start<T> | undefined = undefined;
  private controller: AbortController | undefined = undefined;
  private outcome: Result<T> | undefined = undefined;

  constructor(source: Start<T> | PromiseLike<T>) {
    super();
    if (typeof source === "function") this.start = source;
    else this.follow(source);
  }

  protected poll(cx: Context): Poll<T> {
    if (this.outcome !== undefined) return unwrap(this.outcome);
    const start = this.start;
    if (start !== undefined) {
      this.start = undefined;
      this.controller = new AbortController();
      this.follow(start(this.controller.signal));
    }
    this.waker.store(cx, "a promise");
    return PENDING;
  }

  protected override abandon(): void {
    this.waker.clear();
    if (this.outcome === undefined) this.controller?.abort();
    else discard(this.outcome);
  }

  private follow(promise: PromiseLike<T>): void {
    Promise.resolve(promise).then(
      (value) => this.settle({ ok: true, value }),
      (error) => this.settle({ ok: false, error }),
    );
  }

  private settle(outcome: Result<T>): void {
    if (!this.isPendable) return discard(outcome);
    this.outcome = outcome;
    this.waker.wake();
  }
}

/**
 * Waits for a promise. A function is called at the first poll, with a signal that aborts if the
 * wait is cancelled.
 *
 * Cancel safety: a promise cannot be withdrawn, and is not waited for. A value that comes late is
 * disposed if it is disposable. A rejection that comes late is taken as the answer to the abort,
 * and ignored. To see the promise through instead, wrap this in `shield`.
 */
export function fromPromise<T>(
  source: ((signal: AbortSignal) => PromiseLike<T>) | PromiseLike<T>,
): Future<T> {
  return new PromiseFuture(source);
}
