import { type Context, discard, Future, reportLateError } from "@pendant/futures";
import { type Awaiter, type AwaitOwner, isCleanupWait } from "@pendant/futures/driver";
import { CancelledError, GraceError, isCancellation, LeftPendingError } from "../errors.ts";
import { dropWork, type Task } from "../task.ts";
import { AwaitedChild } from "./awaited-child.ts";
import { newTree, withOwnQueue, withSettings } from "./environment.ts";
import { defaultExecutor } from "./executor.ts";
import { causes } from "./failures.ts";
import { BACKGROUND, type Fiber } from "./fiber.ts";
import type { Group } from "./group.ts";
import { childrenOf, waitReasonsUnder } from "./inspect.ts";
import { Nested, NestedGroup } from "./nested.ts";
import { observers } from "./observers.ts";
import { rejectedWithCallers } from "./stack.ts";

/** Where an async task is in its life. docs/architecture.md draws the transitions. */
type Phase =
  | "running"
  /** Its next wait will throw `CancelledError`. */
  | "cancel pending"
  /** A wait has thrown it, and later ones run. */
  | "cancel delivered"
  /** A promise kept it past its grace period. Its next wait throws, so that it lets go of its locks. */
  | "abandoned, cancel pending"
  /** It outlasted its grace period, and its waits never resume. */
  | "abandoned"
  | "ended";

const FOREIGN_REMEDY = "A promise cannot be withdrawn: pass it currentSignal(), or wait for it " +
  "with fromPromise, which does not join it.";
const SWALLOWED_REMEDY = "It went on after a wait threw CancelledError. Rethrow that error from " +
  "every `catch`, and await every wait that it starts. If this is cleanup, put a timeout on it, " +
  "or raise the `grace` option.";

/**
 * One call of an async function, as a group. The futures that it awaits are its waits, the tasks
 * that it awaits are its children, and its promise takes the place of a body.
 */
export class AsyncTask extends Nested<unknown> implements AwaitOwner {
  declare readonly context: Context;
  /** The fiber that called it. The function of an awaited `fromPromise` may have none. */
  declare readonly fiber: Fiber | undefined;
  declare pollsDirectly: boolean;
  declare newestWait: Awaiter | undefined;
  declare promise: PromiseLike<unknown> | undefined;
  /** For the function of a `fromPromise`, which nobody joins: it ends when this has an outcome. */
  declare subscription: { readonly outcome: unknown } | undefined;
  declare private phase: Phase;
  declare private ownGroup: NestedGroup | undefined;
  declare private controller: AbortController | undefined;
  declare private cancelError: CancelledError | undefined;
  /** Children that the cancel has reached, and that have a grace period of their own. */
  declare private stoppingChildren: number;

  constructor(context: Context, fiber: Fiber | undefined) {
    super();
    this.context = context;
    this.fiber = fiber;
    // Otherwise each wait is a child, so that the executor, or the race, says when it is polled.
    this.pollsDirectly = fiber === undefined ||
      fiber.env.executor === defaultExecutor && fiber.env.race === undefined;
    this.newestWait = undefined;
    this.promise = this.subscription = undefined;
    this.phase = "running";
    this.ownGroup = undefined;
    this.controller = undefined;
    this.cancelError = undefined;
    this.stoppingChildren = 0;
  }

  get hasEnded(): boolean {
    return this.phase === "ended" || this.subscription?.outcome !== undefined;
  }

  /** Whether all that it waits for, if anything, is a promise. */
  get isWaitingForPromise(): boolean {
    const isLive = !this.hasEnded && !this.isAbandoned;
    return isLive && this.newestWait === undefined && this.ownGroup?.newest === undefined;
  }

  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    if (this.cancelError !== undefined) this.controller.abort(this.cancelError);
    return this.controller.signal;
  }

  private get isAbandoned(): boolean {
    return this.phase === "abandoned" || this.phase === "abandoned, cancel pending";
  }

  get group(): NestedGroup {
    return this.ownGroup ??= new NestedGroup(this, this.fiber?.env);
  }

  // That is slow, and the combinator which called the function does it if the failure escapes.
  override get addsCallers(): boolean {
    return false;
  }

  // The function is running already, so it must be joined.
  override ignoresPendingCancel(): boolean {
    return true;
  }

  begin(group: NestedGroup): void {
    void Promise.resolve(this.promise).then(
      (value) => this.settle(true, value),
      (error) => this.settle(false, error),
    );
    this.promise = undefined;
    if (group.parent!.isCancelPending) this.stopRequested();
    observers.onAsyncResume?.(this);
  }

  /** `then` for `work`, which runs as a child. */
  awaitAsChild(work: Task<unknown>, onValue: never, onError: never): Promise<unknown> {
    const traits = work as { isShielded?: boolean; isYield?: boolean };
    const isShielded = traits.isShielded === true || isCleanupWait(work);
    const awaited = new AwaitedChild(isShielded, onValue, onError);
    if (this.isAbandoned || (this.phase === "cancel pending" && !isShielded)) {
      dropWork(work);
      if (this.phase !== "abandoned") this.deliverCancel(awaited);
      return awaited.promise;
    }
    const env = this.group.env ??= withSettings(newTree(), { clock: this.context.clock });
    // A task keeps the async context of its `await`. A future runs no code that could tell, and
    // `yieldNow` must go behind the others in this queue.
    const sharesQueue = traits.isYield === true || work instanceof Future;
    const child = this.group.addChild(work, BACKGROUND, sharesQueue ? env : withOwnQueue(env));
    child.label = awaited;
    env.race?.waitBegun(this);
    child.resumeNow();
    return awaited.promise;
  }

  override childEnded(group: Group, child: Fiber): void {
    const awaited = child.label as AwaitedChild;
    if (awaited.isStopping && --this.stoppingChildren === 0) this.startGracePeriod();
    if (this.isAbandoned) {
      if (child.hasFailed) this.takeLateError(child.result);
      else group.abandon(child.result);
      return;
    }
    if (child.hasSucceeded) awaited.resolve(child.result);
    else if (!child.isCancelRequested) awaited.resolve(rejectedWithCallers(child.result));
    else {
      // A `catch` would take the error of a cleanup for the function's own, and carry on.
      if (child.hasFailed) this.takeLateError(child.result);
      this.deliverCancel(awaited);
    }
    if (!this.hasEnded) group.env.race?.take(this);
    observers.onAsyncResume?.(this);
  }

  takeLateError(error: unknown): boolean {
    if (this.ownGroup?.parent === undefined || this.ownGroup.isClosed) reportLateError(error);
    else (this.ownGroup.errors ??= []).push(error);
    return true;
  }

  override pollWokenWaits(): void {
    for (const wait of this.waits()) wait.pollIfWoken();
  }

  override waitReasons(): string[] {
    return this.isWaitingForPromise ? ["a promise"] : this.waits().flatMap((w) => w.waitReasons);
  }

  /** The wait reason of a `fromPromise` whose function this is. */
  override toString(): string {
    const reasons = this.ownGroup ? waitReasonsUnder(this.ownGroup) : this.waitReasons();
    return reasons.join(" or ") || "a promise";
  }

  /** Its waits, oldest first. */
  waits(): Awaiter[] {
    const waits: Awaiter[] = [];
    for (let wait = this.newestWait; wait !== undefined; wait = wait.older) waits.push(wait);
    return waits.reverse();
  }

  override stopRequested(): void {
    if (this.phase !== "running" || this.hasEnded) return;
    this.phase = "cancel pending";
    this.pollsDirectly = false;
    const error = this.cancelled();
    for (const wait of this.waits()) {
      if (wait.isCleanup) continue;
      this.markDelivered();
      wait.withdraw(error);
    }
    for (const child of this.children().reverse()) {
      if (!(child.label as AwaitedChild).isShielded) this.stopChild(child);
    }
    this.ownGroup?.stopDependents();
    if (this.stoppingChildren === 0) this.startGracePeriod();
    this.controller?.abort(error);
    observers.onAsyncResume?.(this);
  }

  /** Has an owned scope stop when this task is cancelled, or now if it has been. */
  stopWithCancel(scope: Group): void {
    if (this.cancelError !== undefined) scope.requestStop();
    else this.group.addDependent(scope);
  }

  /** Lets its waits go on outside any task. For a call that turned out not to be a task. */
  detach(): void {
    this.phase = "ended";
  }

  /** Ends the call, and withdraws what it still waits for. */
  private end(): void {
    this.phase = "ended";
    if (this.newestWait === undefined) return;
    const error = this.withdrawal();
    for (const wait of this.waits()) if (!wait.isCleanup) wait.withdraw(error);
  }

  private settle(isOk: boolean, outcome: unknown): void {
    const { group } = this;
    const isCancelled = this.cancelError !== undefined;
    const errors = isOk
      ? undefined
      : isCancelled
      ? causes(outcome).filter((cause) => !isCancellation(cause))
      : [outcome];
    if (this.isAbandoned) {
      if (isOk) discard(outcome, group.since);
      return errors?.forEach(reportLateError);
    }
    if (isOk) group.value = outcome;
    else if (errors!.length > 0) group.errors = [...group.errors ?? [], ...errors!];
    this.end();
    group.stopGrace();
    group.sealAndGetNext()?.resumeNow();
  }

  private children(): Fiber[] {
    return this.ownGroup === undefined ? [] : childrenOf(this.ownGroup);
  }

  private stopChild(child: Fiber): void {
    (child.label as AwaitedChild).isStopping = true;
    this.stoppingChildren++;
    child.cancel();
  }

  private markDelivered(): void {
    if (this.phase === "cancel pending") this.phase = "cancel delivered";
    else if (this.phase === "abandoned, cancel pending") this.phase = "abandoned";
  }

  private deliverCancel(awaited: AwaitedChild): void {
    this.markDelivered();
    // A `then` with no handler for it need not fail the process.
    awaited.promise.catch(() => {});
    awaited.reject(this.withdrawal());
  }

  /** What a withdrawn wait throws. */
  private withdrawal(): CancelledError {
    return this.cancelError ?? new LeftPendingError(this.context.name);
  }

  private cancelled(): CancelledError {
    return this.cancelError ??= CancelledError.withoutStack(this.context.name, this.fiber?.group);
  }

  /** Nobody joins the function of a `fromPromise`, so that has no grace period. */
  private startGracePeriod(): void {
    if (this.ownGroup?.parent === undefined || this.hasEnded) return;
    this.ownGroup.startGrace(() => this.graceEnded(this.ownGroup!));
  }

  override abandonPromise(group: Group): void {
    if (!this.isWaitingForPromise) return;
    this.stopRequested();
    this.abandon(group);
  }

  override graceEnded(group: Group): void {
    if (this.isAbandoned || this.hasEnded) return;
    const cleanups = this.waits().filter((wait) => wait.isCleanup);
    const shields = this.children().filter((child) => (child.label as AwaitedChild).isShielded);
    // As with a generator, stuck cleanup is cut short and the function then unwinds, but only once.
    const mayUnwind = cleanups.length + shields.length > 0 &&
      !group.errors?.some((error) => error instanceof GraceError);
    const remedy = this.isWaitingForPromise
      ? FOREIGN_REMEDY
      : mayUnwind
      ? undefined
      : SWALLOWED_REMEDY;
    const stage = mayUnwind ? "cleaning up" : "running";
    const reasons = waitReasonsUnder(group);
    this.takeLateError(
      new GraceError(this.fiber!.description, stage, reasons, group.env.grace, remedy),
    );
    if (!mayUnwind) return this.abandon(group);
    this.phase = "cancel delivered";
    for (const wait of cleanups) wait.withdraw(this.cancelled());
    shields.forEach(stopNow);
    this.startGracePeriod();
  }

  private abandon(group: Group): void {
    this.phase = this.phase === "cancel pending" ? "abandoned, cancel pending" : "abandoned";
    for (const wait of this.waits()) wait.abandon();
    this.children().forEach(stopNow);
    group.seal();
  }
}

/** Cancels `child`, even if it is a shield. */
function stopNow(child: Fiber): void {
  child.cancel();
  child.nested?.supervisor.graceEnded(child.nested);
}
