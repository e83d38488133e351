import { type Context, PENDING, type Poll, type Result, unwrap, Waker } from "@pendant/futures";

/** One call at a time that ends in the background. Its outcome is kept until it is polled for. */
export class BackgroundCall<T> {
  /** Whether a call has been started, and its outcome not yet taken. */
  isStarted = false;
  private outcome: Result<T> | undefined = undefined;
  private readonly waker = new Waker();

  readonly resolve = (value: T): void => this.settle({ ok: true, value });
  readonly reject = (error: unknown): void => this.settle({ ok: false, error });

  get isSettled(): boolean {
    return this.outcome !== undefined;
  }

  /** Notes a call that will end in `resolve` or `reject`, by way of `promise` if there is one. */
  start(promise?: PromiseLike<T>): void {
    this.isStarted = true;
    promise?.then(this.resolve, this.reject);
  }

  poll(cx: Context, reason: string): Poll<T> {
    const { outcome } = this;
    if (outcome === undefined) {
      this.waker.store(cx, reason);
      return PENDING;
    }
    this.outcome = undefined;
    this.isStarted = false;
    return unwrap(outcome);
  }

  /** Forgets a value that has arrived and has not been polled for, if `isStale` says so. */
  discard(isStale: (value: T) => boolean): void {
    if (this.outcome?.ok !== true || !isStale(this.outcome.value)) return;
    this.outcome = undefined;
    this.isStarted = false;
  }

  /** Stops waiting. The call goes on. */
  withdraw(): void {
    this.waker.clear();
  }

  private settle(outcome: Result<T>): void {
    this.outcome ??= outcome;
    this.waker.wake();
  }
}
