import type { Context } from "../context.ts";
import { discard } from "../discard.ts";
import { Future } from "../future.ts";
import { FutureCore } from "../future-core.ts";
import { PENDING, type Poll } from "../poll.ts";
import { type Result, unwrap } from "../result.ts";

/** A future that a provider resolves. It is its provider's list entry from the moment it is made. */
export class ValueFuture<T, Request> extends Future<T> {
  readonly core: FutureCore<ValueFuture<T, Request>>;
  readonly request: Request;
  private readonly reason: string;
  private outcome: Result<T> | undefined = undefined;
  private ownsValue = false;

  constructor(request: Request, reason: string) {
    super();
    this.core = new FutureCore<ValueFuture<T, Request>>(this);
    this.request = request;
    this.reason = reason;
  }

  /** A value that several futures share is not owned, so dropping one does not dispose it. */
  settle(outcome: Result<T>, ownsValue: boolean): void {
    this.outcome = outcome;
    this.ownsValue = ownsValue;
    this.core.unlist();
    this.core.wakeAndMarkReady();
  }

  override get sharesValue(): boolean {
    return !this.ownsValue;
  }

  protected poll(cx: Context): Poll<T> {
    return this.core.pollReady(cx, this.reason) ? unwrap(this.outcome!) : PENDING;
  }

  protected override abandon(): void {
    this.core.reset();
    if (this.ownsValue) discard(this.outcome);
  }
}
