import { isCleanupWait } from "./cleanup-wait.ts";
import { Context } from "./context.ts";
import { ambient, type AwaitOwner } from "./driver/ambient.ts";
import { pace } from "./driver/pace.ts";
import { UsageError } from "./errors.ts";
import { reportLateError } from "./late-error.ts";
import { isPending, PENDING, type Poll, type Pollable } from "./poll.ts";
import type { Clock } from "./time/clock.ts";
import { systemClock } from "./time/system-clock.ts";
import { Waker } from "./waker.ts";

type OnValue = ((value: never) => unknown) | null | undefined;
type OnError = ((error: unknown) => unknown) | null | undefined;

const RESOLVED = Promise.resolve();

/** Stands in for a future whose wait has been decided. A value of `PENDING` never resumes it. */
class Outcome implements Pollable<unknown> {
  declare readonly isError: boolean;
  declare readonly value: unknown;

  constructor(isError: boolean, value: unknown) {
    this.isError = isError;
    this.value = value;
  }

  pend(cx: Context): Poll<unknown> {
    if (this.isError) throw this.value;
    if (isPending(this.value)) new Waker().store(cx, "nothing");
    return this.value;
  }
}

/**
 * The context behind one `await future`. It polls in the async context of that `await`. If that is
 * in an async task, the task owns it and can withdraw it.
 */
export class Awaiter extends Context {
  /** The owner's next older wait. */
  declare older: Awaiter | undefined;
  declare private newer: Awaiter | undefined;
  /** The task that it belongs to, until that ends. */
  declare protected owner: AwaitOwner | undefined;
  /** What it polls, or what stands in for that. It is unset once the wait is over. */
  declare private future: Pollable<unknown> | undefined;
  declare private isListed: boolean;
  /** Its clock while it has no task. */
  declare private keptClock: Clock;
  declare private resume: (() => void) | undefined;
  /** Whether it has to be polled again. */
  declare protected isWoken: boolean;

  /** Only `then` makes one. */
  constructor(future: Pollable<unknown>, owner: AwaitOwner | undefined) {
    super();
    this.older = this.newer = undefined;
    this.owner = owner;
    this.future = future;
    this.resume = undefined;
    this.keptClock = systemClock;
    this.isListed = this.isWoken = false;
  }

  override get clock(): Clock {
    return this.owner?.context?.clock ?? this.keptClock;
  }

  override get name(): string {
    return this.owner?.context?.name ?? "await";
  }

  override get task(): Context | undefined {
    return this.owner?.context;
  }

  override get isFinished(): boolean {
    return this.future === undefined || this.future instanceof Outcome;
  }

  /** Whether it waits for a disposal, which a cancel leaves to finish. */
  get isCleanup(): boolean {
    return isCleanupWait(this.future!);
  }

  override wake(): void {
    const { resume } = this;
    this.isWoken = true;
    if (resume === undefined) return;
    this.resume = undefined;
    pace.spend(1);
    if (pace.isBlocked) pace.afterHostTurn(resume);
    else resume();
  }

  override futureDropped(): void {
    // Without `resume` it is polling, or about to.
    if (this.resume !== undefined) this.wake();
  }

  override takeLateError(error: unknown): boolean {
    return this.task?.takeLateError(error) ?? false;
  }

  /** Answers a `then` whose first poll gave `value`. */
  polled(value: Poll<unknown>, onValue: OnValue, onError: OnError): Promise<unknown> {
    if (!isPending(value)) {
      this.end();
      return paced().then(() => deliver(value, onValue));
    }
    if (this.hasWakers || this.isWoken) return this.wait(onValue, onError);
    return this.failed(this.dropUnwakeable(), onError);
  }

  /** Answers a `then` whose first poll threw `error`. */
  failed(error: unknown, onError: OnError): Promise<unknown> {
    this.end();
    return paced().then(() => fail(error, onError));
  }

  /** Drops the future, and throws `error` at the `await`. */
  withdraw(error: Error): void {
    this.dropFuture();
    this.conclude(new Outcome(true, error));
  }

  /** Drops the future, and never resumes the `await`. */
  abandon(): void {
    this.dropFuture();
    this.conclude(new Outcome(false, PENDING));
  }

  /** Leaves its owner, and carries on outside any task, on the same clock. */
  release(): void {
    this.keptClock = this.clock;
    this.leave(this.owner!);
    this.owner = undefined;
  }

  /**
   * Takes a result that is ready now, so that a cancel which comes next cannot withdraw it. It is
   * given even if the host is owed a turn, since after that turn a rival in a race may take one too.
   */
  pollIfWoken(): void {
    if (!this.isWoken || this.isFinished) return;
    try {
      const value = this.poll();
      if (isPending(value)) return this.markWaiting();
      this.future = new Outcome(false, value);
    } catch (error) {
      this.future = new Outcome(true, error);
    }
    this.resume?.();
  }

  /** Joins its owner's waits, and gives the promise of a `then` that goes on after a wake. */
  wait(onValue: OnValue, onError: OnError): Promise<unknown> {
    const { owner } = this;
    if (owner !== undefined) {
      if ((this.older = owner.newestWait) !== undefined) this.older.newer = this;
      owner.newestWait = this;
    }
    this.isListed = owner !== undefined;
    return this.woken().then(() => this.finish(onValue, onError));
  }

  private woken(): Promise<void> {
    if (this.owner !== undefined) {
      pace.expireSecond();
      this.markWaiting();
    }
    return this.isWoken ? paced() : new Promise((resolve) => this.resume = resolve);
  }

  /** Polls after the first wake, which is nearly always the last, and so needs no loop. */
  private finish(onValue: OnValue, onError: OnError): unknown {
    // Throwing is slow, and a cancel may come to thousands of waits at once.
    const { future } = this;
    if (future instanceof Outcome && future.isError) return fail(future.value, onError);
    let value: Poll<unknown>;
    try {
      value = this.poll();
    } catch (error) {
      return fail(error, onError);
    }
    return isPending(value) ? this.persist().then(onValue, onError) : deliver(value, onValue);
  }

  private async persist(): Promise<never> {
    let value: Poll<unknown>;
    do await this.woken(); while (isPending(value = this.poll()));
    return value as never;
  }

  /** Polls again. A value or a failure ends the wait. */
  private poll(): Poll<unknown> {
    this.isWoken = false;
    try {
      const value = this.future!.pend(this);
      if (!isPending(value)) this.end();
      else if (!this.hasWakers && !this.isWoken) throw this.dropUnwakeable();
      return value;
    } catch (error) {
      this.end();
      throw error;
    }
  }

  private end(): void {
    this.future = undefined;
    this.clearWakers();
    if (this.isListed) this.leave(this.owner!);
  }

  private leave(owner: AwaitOwner): void {
    const { older, newer } = this;
    if (newer !== undefined) newer.older = older;
    else owner.newestWait = older;
    if (older !== undefined) older.newer = newer;
    this.older = this.newer = undefined;
    this.isListed = false;
  }

  private dropUnwakeable(): UsageError {
    this.dropFuture();
    return new UsageError(
      "An awaited future gave PENDING without storing a waker, so nothing could wake it. " +
        "Call waker.store(cx, reason) first.",
    );
  }

  private dropFuture(): void {
    const { cx } = ambient;
    ambient.cx = this;
    try {
      this.future!.drop?.();
    } catch (failure) {
      reportLateError(failure);
    } finally {
      ambient.cx = cx;
    }
  }

  private conclude(outcome: Outcome): void {
    this.end();
    this.future = outcome;
    this.wake();
  }
}

/** Resolves at once, unless the host is owed a turn. */
function paced(): Promise<void> {
  pace.spend(1);
  return pace.isBlocked ? hostTurn() : RESOLVED;
}

function hostTurn(): Promise<void> {
  return new Promise((resolve) => pace.afterHostTurn(resolve));
}

function deliver(value: unknown, onValue: OnValue): unknown {
  return typeof onValue === "function" ? onValue(value as never) : value;
}

function fail(error: unknown, onError: OnError): unknown {
  if (typeof onError === "function") return onError(error);
  throw error;
}
