import { checkOptions } from "../checks.ts";
import { ProviderDisposedError, UsageError } from "../errors.ts";
import type { Future } from "../future.ts";
import { FutureList } from "../future-list.ts";
import { OPENED, openings, openingStamp, share } from "../ownership.ts";
import { PENDING, type Poll } from "../poll.ts";
import type { Result } from "../result.ts";
import { type Outcome, ValueFuture } from "./value-future.ts";

/** Settings of a provider. */
export interface ProviderOptions {
  /** What its waiters are said to wait for, in `dump()` and deadlock reports. */
  readonly reason?: string;
}

/**
 * What every provider shares: its waiters, oldest first, and the rules for resolving them. A
 * provider stores no value, so a resolve reaches only the futures that exist by then.
 *
 * A callback that is shown requests never sees that of a dropped future. If it calls its own
 * provider, that throws `UsageError`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Notification, type Provider, ValueProvider } from "@pendant/futures";
 *
 * const replies = new ValueProvider<string>();
 * const rings = new Notification();
 * const providers: Provider<unknown>[] = [replies, rings];
 *
 * const reply = replies.get();
 * for (const provider of providers) provider.reject(new Error("The modem is unplugged"));
 * await assert.rejects(async () => await reply, /unplugged/);
 * ```
 */
export abstract class Provider<T, Request = void> implements Disposable {
  /** Which task made it. */
  readonly [OPENED]: number = openingStamp();
  private readonly waiters = new FutureList<ValueFuture<T, Request>>();
  private readonly reason: string;
  private isInCallback = false;
  private isDisposed = false;

  /** Makes a provider with no waiters. */
  constructor(options?: ProviderOptions) {
    checkOptions(options, ["reason"], new.target.name);
    this.reason = options?.reason ?? new.target.name;
  }

  /** How many futures are waiting. */
  get size(): number {
    return this.waiters.size;
  }

  /** Whether no future is waiting. */
  get isEmpty(): boolean {
    return this.waiters.isEmpty;
  }

  /** Makes every waiting future throw `error`, and gives how many there were. */
  reject(error: unknown): number {
    return this.settleAll({ ok: false, error, unhandled: this.size });
  }

  /** Ends every present and future wait, so that none is stranded. */
  [Symbol.dispose](): void {
    this.settleAll(this.outcomeOfDisposal());
    this.isDisposed = true;
  }

  /** What a wait on a disposed provider comes to. */
  protected outcomeOfDisposal(): Result<T> {
    return { ok: false, error: new ProviderDisposedError() };
  }

  /** Makes a future, and lists it at once. */
  protected enlist(request: Request): Future<T> {
    this.checkNotInCallback();
    const future = new ValueFuture<T, Request>(request, this.reason);
    if (this.isDisposed) future.settle(this.outcomeOfDisposal());
    else this.waiters.push(future.core);
    return future;
  }

  /** Gives `value` to the oldest waiter, and says whether there was one. */
  protected resolveOldest(value: T): boolean {
    this.checkNotInCallback();
    const oldest = this.waiters.first;
    oldest?.data.settle({ ok: true, value });
    return oldest !== undefined;
  }

  /** Gives one shared outcome to every waiter, and counts them. */
  protected settleAll(outcome: Outcome<T>): number {
    this.checkNotInCallback();
    const count = this.waiters.size;
    if (outcome.ok) share(outcome.value);
    while (!this.waiters.isEmpty) this.waiters.first!.data.settle(outcome);
    return count;
  }

  /** Offers waiters to `answer`, oldest first, until `limit` are resolved, and counts those. */
  protected resolveMatching(answer: (request: Request) => Poll<T>, limit: number): number {
    this.checkNotInCallback();
    this.isInCallback = true;
    let count = 0;
    try {
      for (let core = this.waiters.first; core !== undefined && count < limit;) {
        const { next, data: future } = core;
        const opened = openings.count, value = answer(future.request);
        const opener = openings.count === opened ? undefined : openingStamp();
        if (core.list === undefined) {
          // The callback dropped the very future that it was asked about.
          core = next === undefined || next.list !== undefined ? next : this.waiters.first;
          continue;
        }
        core = core.next;
        if (value === PENDING) continue;
        future.settle({ ok: true, value, opener });
        count++;
      }
    } finally {
      this.isInCallback = false;
    }
    return count;
  }

  /** Refuses a call made from one of this provider's own callbacks. */
  protected checkNotInCallback(): void {
    if (!this.isInCallback) return;
    throw new UsageError(
      "A provider was called from inside its own callback. Return the value, or PENDING, and " +
        "make the other call afterwards.",
    );
  }
}
