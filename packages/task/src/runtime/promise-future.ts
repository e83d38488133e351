import {
  beginningStamp,
  type Context,
  discard,
  Future,
  FutureCore,
  FutureList,
  onUnreachable,
  PENDING,
  type Poll,
  reportLateError,
  type Result,
  share,
} from "@pendant/futures";
import { isCancellation } from "../errors.ts";
import { callAs } from "./async-context.ts";
import { AsyncTask } from "./async-task.ts";
import { Fiber } from "./fiber.ts";

type Start<T> = (task: { readonly signal: AbortSignal }) => PromiseLike<T>;

/** Makes its subclass add a private field to `target`. */
class FieldOn {
  constructor(target: object) {
    return target;
  }
}

/**
 * A reaction cannot be removed, so every wait for one promise shares one. It is kept in a private
 * field of the promise, since an entry in a `WeakMap` costs more than the rest of the wait.
 */
class Subscribed extends FieldOn {
  /** For frozen promises, on an engine that lets those take no field. */
  static #frozen: WeakMap<object, unknown> | undefined;
  #subscription: unknown;

  static get<T>(promise: Promise<T>): Subscription<T> | undefined {
    if (#subscription in promise) return promise.#subscription as Subscription<T>;
    return this.#frozen?.get(promise) as Subscription<T> | undefined;
  }

  static set<T>(promise: Promise<T>, subscription: Subscription<T>): void {
    try {
      new Subscribed(promise).#subscription = subscription;
    } catch {
      (this.#frozen ??= new WeakMap()).set(promise, subscription);
    }
  }
}

/** The outcome of one promise, and what becomes of it if every wait is dropped. */
class Subscription<T> {
  declare readonly waiters: FutureList;
  declare outcome: Result<T> | undefined;
  /** The waits that have neither finished nor been dropped. */
  declare private waits: number;
  /** When its only wait started the promise, or `undefined` if others hold the promise too. */
  declare private since: number | undefined;
  /** Set while a rejection has been neither thrown nor reported. */
  declare private markHandled: (() => void) | undefined;

  private constructor(promise: Promise<T>, since: number | undefined) {
    this.waiters = new FutureList();
    this.outcome = undefined;
    this.waits = 1;
    this.since = since;
    this.markHandled = undefined;
    promise.then(
      (value) => this.settle({ ok: true, value }),
      (error) => this.settle({ ok: false, error }),
    );
  }

  static join<T>(source: PromiseLike<T>, since: number | undefined): Subscription<T> {
    const promise = Promise.resolve(source) as Promise<T>;
    let subscription = Subscribed.get(promise);
    if (subscription === undefined) {
      Subscribed.set(promise, subscription = new Subscription(promise, since));
    } else {
      subscription.waits++;
      subscription.since = undefined;
      if (subscription.outcome?.ok) share(subscription.outcome.value);
    }
    return subscription;
  }

  take(): T {
    const outcome = this.outcome!;
    if (outcome.ok) return outcome.value;
    this.handle();
    throw outcome.error;
  }

  /** Told that a wait was dropped. */
  leave(): void {
    if (--this.waits === 0) this.abandonOutcome();
  }

  private settle(outcome: Result<T>): void {
    this.outcome = outcome;
    if (outcome.ok) {
      if (this.since === undefined) share(outcome.value);
    } else if (!isCancellation(outcome.error)) {
      // Its wait may be forgotten, and so never be polled or dropped.
      this.markHandled = onUnreachable(this, reportLateError.bind(undefined, outcome.error));
    }
    if (this.waits === 0) this.abandonOutcome();
    this.waiters.resolveAll();
  }

  private abandonOutcome(): void {
    const { outcome } = this;
    if (outcome?.ok) discard(outcome.value, this.since);
    else if (outcome !== undefined && this.handle()) reportLateError(outcome.error);
  }

  /** Gives true if nobody had handled the rejection before. */
  private handle(): boolean {
    const { markHandled } = this;
    this.markHandled = undefined;
    markHandled?.();
    return markHandled !== undefined;
  }
}

/** Every wait of this package for a promise, which is how the test kit knows of them. */
export class PromiseFuture<T> extends Future<T> {
  declare private start: Start<T> | undefined;
  /** Owns the waits of the function. */
  declare private task: AsyncTask | undefined;
  declare private subscription: Subscription<T> | undefined;
  declare private core: FutureCore | undefined;

  constructor(source: Start<T> | PromiseLike<T>) {
    super();
    const isStarted = typeof source !== "function";
    this.start = isStarted ? undefined : source;
    this.task = undefined;
    this.subscription = isStarted ? Subscription.join(source, undefined) : undefined;
    this.core = undefined;
  }

  /** Whether it is unfinished, and its function is not at one of Pendant's waits. */
  get isWaitingForPromise(): boolean {
    return this.isPendable && this.task?.isWaitingForPromise !== false;
  }

  protected poll(cx: Context): Poll<T> {
    const subscription = this.subscription ??= this.begin(cx);
    if (subscription.outcome !== undefined) return subscription.take();
    if (this.core === undefined) subscription.waiters.push(this.core = new FutureCore(undefined));
    this.core.store(cx, this.task ?? "a promise");
    return PENDING;
  }

  protected override abandon(): void {
    this.core?.reset();
    this.task?.stopRequested();
    this.subscription?.leave();
  }

  private begin(cx: Context): Subscription<T> {
    const start = this.start!;
    const since = beginningStamp();
    this.start = undefined;
    const caller = cx.task;
    const task = this.task = new AsyncTask(
      caller ?? cx,
      caller instanceof Fiber ? caller : undefined,
    );
    return task.subscription = Subscription.join(callAs(task, () => start(task)), since);
  }
}

/**
 * Waits for a promise. A function is called at the first poll, with a signal that aborts if the
 * wait is cancelled. Pendant's waits in that function are then withdrawn, as in an async task.
 *
 * Cancel safety: a promise cannot be withdrawn, and is not waited for. A late value is disposed if
 * the function started the promise, and left to its holders otherwise. A late rejection is
 * reported, unless it only answers an abort. To see the promise through, wrap this in `shield`.
 * @example
 * ```ts
 * import { setTimeout } from "node:timers/promises";
 * import { fromPromise } from "@pendant/task";
 * await fromPromise((signal) => setTimeout(1, "done", { signal }));
 * ```
 */
export function fromPromise<T>(
  source: ((signal: AbortSignal) => PromiseLike<T>) | PromiseLike<T>,
): Future<T> {
  return new PromiseFuture(typeof source === "function" ? ({ signal }) => source(signal) : source);
}
