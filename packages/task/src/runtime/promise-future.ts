import { type Context, discard, Future, FutureCore, FutureList, PENDING } from "@pendant/futures";
import { onUnreachable, openingStamp, reportLateError, type Result } from "@pendant/futures";
import { passOn } from "@pendant/futures/driver";
import { isCancellation } from "../errors.ts";
import { Cancellation } from "./cancellation.ts";
import { DEFAULT_ENVIRONMENT } from "./environment.ts";
import { reportLate } from "./failures.ts";
import { type Supervisor, TaskNode } from "./node.ts";
import { Phase, Role, waitReasonsUnder } from "./tree.ts";

/** For the function of a `fromPromise`, which nobody joins. */
const UNJOINED: Supervisor = {
  hasNoGrace: true,
  closed: (node) => node.failures?.forEach(({ error }) => reportLate(error)),
};

/** A reaction cannot be removed, so every wait for one promise shares one. */
const subscriptions = new WeakMap<object, Subscription>();

/** The outcome of one promise, and what becomes of it if every wait is dropped. */
class Subscription {
  readonly waiters = new FutureList();
  outcome: Result<unknown> | undefined = undefined;
  /** The waits that have neither finished nor been dropped. */
  waits = 0;
  /** The stamp of the function that made the promise, unless others hold that too. */
  opener: number | undefined = undefined;
  /** Set while a rejection has been neither thrown nor reported. */
  markHandled: (() => void) | undefined = undefined;

  /** `node` is the task of the function that gave `source`, and ends when that has settled. */
  static join(source: PromiseLike<unknown>, node?: TaskNode): Subscription {
    const known = subscriptions.get(source), subscription = known ?? new Subscription();
    subscription.waits++;
    subscription.opener = known ? undefined : node?.id;
    if (known !== undefined) return end(node), known;
    subscriptions.set(source, subscription);
    void Promise.resolve(source).then(
      // An entry that is left for the collector costs more than the rest of the wait.
      (value) => (subscriptions.delete(source), subscription.settle({ ok: true, value }, node)),
      (error) => subscription.settle({ ok: false, error }, node),
    );
    return subscription;
  }

  private settle(outcome: Result<unknown>, node: TaskNode | undefined): void {
    this.outcome = outcome;
    end(node);
    if (!outcome.ok && !isCancellation(outcome.error)) {
      // Its wait may be forgotten, and so never be polled or dropped.
      this.markHandled = onUnreachable(this, reportLateError.bind(undefined, outcome.error));
    }
    this.abandonIfUnwanted();
    this.waiters.resolveAll();
  }

  abandonIfUnwanted(): void {
    const { outcome, opener } = this;
    if (this.waits > 0 || outcome === undefined) return;
    if (outcome.ok) return opener === undefined ? undefined : discard(outcome.value, opener);
    if (this.markHandled !== undefined) reportLateError(outcome.error);
    this.markHandled = void this.markHandled?.();
  }
}

function end(node: TaskNode | undefined): void {
  node?.endBody(PENDING);
  node?.runSoon();
}

/** Every wait of this package for a promise, which is how the test kit knows of them. */
export class PromiseFuture<T> extends Future<T> {
  /** Its function, until that has been called. */
  start: ((node: TaskNode) => PromiseLike<T>) | undefined = undefined;
  /** Owns the waits of the function. */
  node: TaskNode | undefined = undefined;
  private subscription: Subscription | undefined = undefined;
  private core: FutureCore | undefined = undefined;

  constructor(source: ((node: TaskNode) => PromiseLike<T>) | PromiseLike<T>) {
    super();
    if (typeof source === "function") this.start = source;
    else this.subscription = Subscription.join(source);
  }

  /** Its wait reason. */
  override toString(): string {
    return this.node && waitReasonsUnder(this.node).join(" or ") || "a promise";
  }

  protected poll(cx: Context): T | typeof PENDING {
    const subscription = this.subscription ??= this.begin(cx), { outcome, opener } = subscription;
    if (outcome === undefined) {
      if (this.core === undefined) subscription.waiters.push(this.core = new FutureCore(undefined));
      return this.core.store(cx, this), PENDING;
    }
    subscription.markHandled = void subscription.markHandled?.();
    if (!outcome.ok) throw outcome.error;
    if (opener !== undefined) passOn(outcome.value, opener, openingStamp());
    return outcome.value as T;
  }

  protected override abandon(): void {
    const { node, subscription } = this;
    this.core?.reset();
    node?.cancelWith(node.parent?.cancellation ?? new Cancellation("its wait was dropped"));
    if (node !== undefined) node.parent = undefined;
    // With no subscription, its function has thrown.
    if (subscription === undefined) end(node);
    else if (--subscription.waits === 0) subscription.abandonIfUnwanted();
  }

  private begin({ task, clock }: Context): Subscription {
    const parent = task instanceof TaskNode ? task : undefined, { start } = this;
    const env = parent?.env ?? { ...DEFAULT_ENVIRONMENT, clock };
    const node = this.node = new TaskNode(undefined, UNJOINED).attach(parent, Role.Unjoined, env);
    node.phase = Phase.Running;
    this.start = undefined;
    return Subscription.join(Promise.resolve(node.callFunction(start!, node)), node);
  }
}

/**
 * Waits for a promise. A function is called at the first poll, with a signal that aborts if the
 * wait is cancelled. Pendant's waits in that function are then withdrawn, as in an async task.
 *
 * Cancel safety: a promise cannot be withdrawn, and is not waited for. A late value is lost, unless
 * it is one of Pendant's resources that the function opened: use `acquireRelease` for others. A late
 * rejection is reported, unless it only answers an abort. To see the promise through, wrap this in
 * `shield`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { fromPromise, TimeoutError, withTimeout } from "@pendant/task";
 *
 * const query = () => new Promise<string>(() => {}); // It takes no signal, and never settles.
 * await assert.rejects(async () => await withTimeout(fromPromise(query), 5), TimeoutError);
 * ```
 */
export function fromPromise<T>(
  source: ((signal: AbortSignal) => PromiseLike<T>) | PromiseLike<T>,
): Future<T> {
  return new PromiseFuture(typeof source === "function" ? ({ signal }) => source(signal) : source);
}
