import { Context } from "./context.ts";
import { pace } from "./driver/pace.ts";
import { type Runnable, RunQueue } from "./driver/run-queue.ts";
import { UsageError } from "./errors.ts";
import { isPending, type Pollable } from "./poll.ts";
import type { Clock } from "./time/clock.ts";
import { systemClock } from "./time/system-clock.ts";

const queue = new RunQueue();

/** The context behind one `await future`. */
class Awaiter extends Context implements Runnable {
  nextRunnable: Runnable | undefined = undefined;
  private future: Pollable<unknown> | undefined = undefined;
  private isQueued = false;
  private isPolling = false;
  private resolve: ((value: never) => void) | undefined = undefined;
  private reject: ((error: unknown) => void) | undefined = undefined;

  get clock(): Clock {
    return systemClock;
  }

  get name(): string {
    return "await";
  }

  get isFinished(): boolean {
    return this.future === undefined;
  }

  wake(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    queue.schedule(this);
  }

  override futureDropped(): void {
    if (!this.isPolling) this.wake();
  }

  start<T>(future: Pollable<T>): Promise<T> {
    this.future = future;
    let value: unknown;
    try {
      value = this.poll(future);
    } catch (error) {
      this.end();
      return paced(Promise.reject(error));
    }
    if (!isPending(value)) {
      this.end();
      return paced(Promise.resolve(value as T));
    }
    return new Promise((resolve, reject) => {
      this.resolve = resolve;
      this.reject = reject;
    });
  }

  step(): number {
    this.isQueued = false;
    if (this.future === undefined) return 0;
    try {
      const value = this.poll(this.future);
      if (isPending(value)) return 0;
      this.resolve!(value as never);
    } catch (error) {
      this.reject!(error);
    }
    this.end();
    return 0;
  }

  private poll(future: Pollable<unknown>): unknown {
    this.isPolling = true;
    const value = future.pend(this);
    this.isPolling = false;
    if (!isPending(value) || this.hasWakers || this.isQueued) return value;
    future.drop?.();
    throw new UsageError(
      "An awaited future gave PENDING without storing a waker, so nothing could wake it. " +
        "Call waker.store(cx, reason) first.",
    );
  }

  private end(): void {
    this.future = undefined;
    this.clearWakers();
  }
}

/** Holds back a settled promise while the host is owed a turn. The poll has kept its place. */
function paced<T>(settled: Promise<T>): Promise<T> {
  pace.spend(1);
  if (!pace.isBlocked) return settled;
  const turn = new Promise<void>((resolve) => pace.afterHostTurn(resolve));
  return settled.finally(() => turn);
}

/** Polls `future` now, and again whenever it is woken, until the promise can be settled. */
export function toPromise<T>(future: Pollable<T>): Promise<T> {
  return new Awaiter().start(future);
}
