import { Context } from "./context.ts";
import { pace } from "./driver/pace.ts";
import { UsageError } from "./errors.ts";
import { isPending, type Poll, type Pollable } from "./poll.ts";
import type { Clock } from "./time/clock.ts";
import { systemClock } from "./time/system-clock.ts";

type OnValue<T, A> = ((value: T) => A | PromiseLike<A>) | null | undefined;
type OnError<B> = ((error: unknown) => B | PromiseLike<B>) | null | undefined;

const RESOLVED = Promise.resolve();

/** An awaiter that never had to wait, and so is known to no future. */
let spare: Awaiter | undefined;

/** Resolves at once, unless the host is owed a turn. */
function paced(): Promise<void> {
  pace.spend(1);
  return pace.isBlocked ? new Promise((resolve) => pace.afterHostTurn(resolve)) : RESOLVED;
}

/** The context behind one `await future`. It polls in the async context of that `await`. */
class Awaiter extends Context {
  declare private isDone: boolean;
  declare private isWoken: boolean;
  declare private isPolling: boolean;
  declare private resume: (() => void) | undefined;

  constructor() {
    super();
    this.isDone = this.isWoken = this.isPolling = false;
    this.resume = undefined;
  }

  get clock(): Clock {
    return systemClock;
  }

  get name(): string {
    return "await";
  }

  get isFinished(): boolean {
    return this.isDone;
  }

  get canBeWoken(): boolean {
    return this.hasWakers || this.isWoken;
  }

  wake(): void {
    const resume = this.resume;
    this.isWoken = true;
    if (resume === undefined) return;
    this.resume = undefined;
    pace.spend(1);
    if (pace.isBlocked) pace.afterHostTurn(resume);
    else resume();
  }

  override futureDropped(): void {
    if (!this.isPolling) this.wake();
  }

  woken(): Promise<void> {
    return this.isWoken ? paced() : new Promise((resolve) => this.resume = resolve);
  }

  /** Polls once. A failure ends the awaiter. */
  poll<T>(future: Pollable<T>): Poll<T> {
    this.isWoken = false;
    this.isPolling = true;
    try {
      const value = future.pend(this);
      this.isPolling = false;
      if (!isPending(value) || this.canBeWoken) return value;
      future.drop?.();
      throw new UsageError(
        "An awaited future gave PENDING without storing a waker, so nothing could wake it. " +
          "Call waker.store(cx, reason) first.",
      );
    } catch (error) {
      this.end();
      throw error;
    }
  }

  /** Polls after the first wake, which is nearly always the last, and so needs no loop. */
  finish<T, A, B>(future: Pollable<T>, onValue: OnValue<T, A>, onError: OnError<B>): unknown {
    let value: Poll<T>;
    try {
      value = this.poll(future);
    } catch (error) {
      return Promise.reject(error).then(onValue, onError);
    }
    if (isPending(value)) return this.persist(future).then(onValue, onError);
    this.end();
    return deliver(value, onValue);
  }

  end(): void {
    this.isDone = true;
    this.clearWakers();
  }

  private async persist<T>(future: Pollable<T>): Promise<T> {
    let value: Poll<T>;
    do await this.woken(); while (isPending(value = this.poll(future)));
    this.end();
    return value;
  }
}

function deliver<T, A>(value: T, onValue: OnValue<T, A>): A | PromiseLike<A> {
  return typeof onValue === "function" ? onValue(value) : value as never;
}

/** `then` for a future: polls it now, and again whenever it is woken, until it can call back. */
export function awaitFuture<T, A, B>(
  future: Pollable<T>,
  onValue: OnValue<T, A>,
  onError: OnError<B>,
): Promise<A | B> {
  const awaiter = spare ?? new Awaiter();
  spare = undefined;
  let value: Poll<T>;
  try {
    value = awaiter.poll(future);
  } catch (error) {
    return paced().then(() => Promise.reject(error)).then(onValue, onError);
  }
  if (isPending(value)) {
    return awaiter.woken().then(() => awaiter.finish(future, onValue, onError) as A | B);
  }
  if (awaiter.canBeWoken) awaiter.end();
  else spare = awaiter;
  return paced().then(() => deliver(value as T, onValue));
}
