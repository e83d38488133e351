import type { Context } from "../context.ts";
import { Future } from "../future.ts";
import { FutureCore } from "../future-core.ts";
import { reportLateError } from "../late-error.ts";
import { discard, openingStamp, passOn } from "../ownership.ts";
import { PENDING, type Poll } from "../poll.ts";
import type { Result } from "../result.ts";

/** What a provider gives. */
export type Outcome<T> = Result<T> & {
  /** How many waiters have yet to throw a rejection, until one has. */
  unhandled?: number;
  /** The stamp of the resources that were opened in answer to this one request. */
  opener?: number;
};

/** A future that a provider resolves. It is its provider's list entry from the moment it is made. */
export class ValueFuture<T, Request> extends Future<T> {
  readonly core: FutureCore<ValueFuture<T, Request>>;
  readonly request: Request;
  private readonly reason: string;
  private outcome: Outcome<T> | undefined = undefined;

  constructor(request: Request, reason: string) {
    super();
    this.core = new FutureCore<ValueFuture<T, Request>>(this);
    this.request = request;
    this.reason = reason;
  }

  settle(outcome: Outcome<T>): void {
    this.outcome = outcome;
    this.core.unlist();
    this.core.wakeAndMarkReady();
  }

  protected poll(cx: Context): Poll<T> {
    if (!this.core.pollReady(cx, this.reason)) return PENDING;
    const outcome = this.outcome!;
    if (outcome.ok) {
      if (outcome.opener !== undefined) passOn(outcome.value, outcome.opener, openingStamp());
      return outcome.value;
    }
    outcome.unhandled = undefined;
    throw outcome.error;
  }

  protected override abandon(): void {
    const outcome = this.outcome;
    this.core.reset();
    if (outcome?.ok && outcome.opener !== undefined) discard(outcome.value, outcome.opener);
    if (outcome?.ok !== false) return;
    if (outcome.unhandled && --outcome.unhandled === 0) reportLateError(outcome.error);
  }
}
