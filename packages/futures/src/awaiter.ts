import { Context } from "./context.ts";
import { pace } from "./driver/pace.ts";
import { type Runnable, RunQueue } from "./driver/run-queue.ts";
import { UsageError } from "./errors.ts";
import { isPending, type Pollable } from "./poll.ts";
import type { Clock } from "./time/clock.ts";
import { systemClock } from "./time/system-clock.ts";

const queue = new RunQueue();
const RESOLVED = Promise.resolve();

/** An awaiter that never had to wait, and so is known to no future. */
let spare: Awaiter | undefined;

/** The context behind one `await future`. */
class Awaiter extends Context implements Runnable {
  declare nextRunnable: Runnable | undefined;
  declare private isDone: boolean;
  declare private isQueued: boolean;
  declare private isPolling: boolean;
  declare private future: Pollable<unknown> | undefined;
  declare private resolve: ((value: never) => void) | undefined;
  declare private reject: ((error: unknown) => void) | undefined;

  constructor() {
    super();
    this.nextRunnable = undefined;
    this.isDone = this.isQueued = this.isPolling = false;
    this.future = this.resolve = this.reject = undefined;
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
    return this.hasWakers || this.isQueued;
  }

  wake(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    queue.schedule(this);
  }

  override futureDropped(): void {
    if (!this.isPolling) this.wake();
  }

  poll(future: Pollable<unknown>): unknown {
    this.isPolling = true;
    const value = future.pend(this);
    this.isPolling = false;
    if (!isPending(value) || this.canBeWoken) return value;
    future.drop?.();
    throw new UsageError(
      "An awaited future gave PENDING without storing a waker, so nothing could wake it. " +
        "Call waker.store(cx, reason) first.",
    );
  }

  /** Goes on polling a pending future whenever it is woken. */
  follow<T>(future: Pollable<T>): Promise<T> {
    this.future = future;
    return new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  step(): number {
    this.isQueued = false;
    if (this.isDone) return 0;
    try {
      const value = this.poll(this.future!);
      if (isPending(value)) return 0;
      this.resolve!(value as never);
    } catch (error) {
      this.reject!(error);
    }
    this.end();
    return 0;
  }

  end(): void {
    this.isDone = true;
    this.future = undefined;
    this.clearWakers();
  }
}

/** Resolves at once, unless the host is owed a turn. The poll before it has kept its place. */
function paced(): Promise<void> {
  pace.spend(1);
  return pace.isBlocked ? new Promise((resolve) => pace.afterHostTurn(resolve)) : RESOLVED;
}

/** `then` for a future: polls it now, and again whenever it is woken, until it can call back. */
export function awaitFuture<T, A, B>(
  future: Pollable<T>,
  onValue?: ((value: T) => A | PromiseLike<A>) | null,
  onError?: ((error: unknown) => B | PromiseLike<B>) | null,
): Promise<A | B> {
  const awaiter = spare ?? new Awaiter();
  spare = undefined;
  let value: T;
  try {
    value = awaiter.poll(future) as T;
  } catch (error) {
    awaiter.end();
    return paced().then(() => Promise.reject(error)).then(onValue, onError);
  }
  if (isPending(value)) return awaiter.follow(future).then(onValue, onError);
  if (awaiter.canBeWoken) awaiter.end();
  else spare = awaiter;
  return paced().then(() => typeof onValue === "function" ? onValue(value) : value as never);
}
