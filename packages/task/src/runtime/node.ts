import { type Clock, Context, discard, type Future, FutureList, OPENED } from "@pendant/futures";
import { PENDING, share, type Timer, UsageError, waitUntil, type Waker } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { ambient, answerProbe, pace, passOn } from "@pendant/futures/driver";
import { resourcesIn, thenOrPrint } from "@pendant/futures/driver";
import { CancelledError } from "../errors.ts";
import { disposerOf, dropWork, isPromise, isTask, kindOf, type Reversible } from "../task.ts";
import { AsyncCall } from "./async-call.ts";
import { AsyncCancel } from "./async-cancel.ts";
import { capture, carried, resume, storageUse } from "./async-context.ts";
import { callLater, Cancellation } from "./cancellation.ts";
import { checkGeneratorPrototype } from "./chain.ts";
import { DEFAULT_ENVIRONMENT, type Environment, observers } from "./environment.ts";
import { defaultExecutor, schedule } from "./executor.ts";
import { combine, type Failure, reportLate } from "./failures.ts";
import { resumeGenerator, startGenerator, stepNested, Unwinding } from "./generator.ts";
import { holdsBack, type RaceTurn, releaseTurn, takeTurn } from "./race-turn.ts";
import { rejectedWithCallers } from "./stack.ts";
import { childrenOf, guessName, nameOf, overdue, Phase, Role, tasksUnder } from "./tree.ts";

/** What makes one kind of task differ from another. With none, a task only runs its work. */
export interface Supervisor {
  /** A cancel leaves it to finish within the grace period. */
  readonly isShield?: boolean;
  /** Its async function is never given up after a cancel. */
  readonly hasNoGrace?: boolean;
  /** The program ends with it. */
  readonly isMain?: boolean;
  /** It is one call of a function, which may also give a plain value if this is `"any"`. */
  readonly isCall?: true | "any";
  /** It never starts inside the step of a generator. */
  readonly needsFreshStack?: boolean;
  environment?(outer: Environment): Environment;
  /** Starts the body. One that runs no work calls `endBody` when it has no more to do. */
  begin?(node: TaskNode): void;
  /** Called in place of `begin`, for a task that was cancelled first. */
  dropInputs?(): void;
  /** Called after each step that leaves the body waiting. */
  waiting?(node: TaskNode): void;
  /** Called when it has been told to end early, after its children have. */
  stopping?(node: TaskNode): void;
  /** Called with each spawned or background child that has ended, in place of `failWith`. */
  childEnded?(node: TaskNode, child: TaskNode): void;
  /** Called once, when the body and those children have ended. */
  joined?(node: TaskNode): void;
  /** Called once, when the cleanup entries have ended too. */
  closed?(node: TaskNode): void;
  /** Gives back the items in its value, and says whether there were any. */
  giveBack?(): boolean;
}

/** Enough for a step that does not come from a queue to reach its first real wait. */
export const INLINE_FUEL = 16;
/** Deeper tasks start from the queue, so that nesting cannot overflow the native stack. */
const MAX_DEPTH = 32;
/** Bounds how long a result that rises through nested tasks keeps the thread. */
const MAX_SUCCESSORS = 256;
const SCOPE_ENDED = "its scope has ended";

/** The parent of every tree that has unfinished tasks. */
export const roots: { newest: TaskNode | undefined } = { newest: undefined };
let depth = 0, lastId = 0;

/**
 * One task: a body, its children, its cleanup entries, and the order in which they end. It is what a
 * combinator gives, which `await` or `yield*` starts, and the handle that `spawn` gives.
 */
export class TaskNode<T = unknown> {
  armed: Waker | undefined = undefined;
  nextRunnable: TaskNode | undefined = undefined;
  id: number = ++lastId;
  readonly supervisor: Supervisor | undefined;
  role: number = Role.Unstarted;
  phase: number = Phase.New;
  env: Environment = DEFAULT_ENVIRONMENT;
  /** Its async context. It takes none while each step is sure to come in the right one. */
  snapshot: unknown = undefined;
  /** A name, or the function that has one. */
  label: string | { readonly name: string } | undefined;
  parent: TaskNode | undefined = undefined;
  older: TaskNode | undefined = undefined;
  newer: TaskNode | undefined = undefined;
  newest: TaskNode | undefined = undefined;
  /** The task that its generator waits for. */
  nested: TaskNode | undefined = undefined;
  /** The innermost race that its result could decide. */
  race: RaceTurn<TaskNode> | undefined = undefined;
  /** In turn: the work, its steps, and perhaps their unwinding. */
  body: unknown;
  asyncCall: AsyncCall<TaskNode> | undefined = undefined;
  /** The result so far, or `PENDING`. */
  value: unknown = PENDING;
  failures: Failure[] | undefined = undefined;
  /** Set once it is ending early, by a cancel or a failure. */
  cancellation: Cancellation | undefined = undefined;
  /** A service's entry is its task. */
  cleanups: (TaskNode | (() => unknown))[] | undefined = undefined;
  /** The children that it waits for, and those that a stop cancels. Most are both. */
  spawnedCount = 0;
  cancellableCount = 0;
  controller: AbortController | undefined = undefined;
  graceTimer: Timer | undefined = undefined;
  /** Those who join its handle, or the `resolve` of its promise. */
  waiter: FutureList | Resolve | undefined = undefined;
  /** Whether somebody has cancelled it. A shield then carries on. */
  isCancelled = false;
  /** Whether some of its work was cancelled, so that its value would claim too much. */
  wasCutShort = false;
  mustGiveBack = false;
  isQueued = false;
  isRunning = false;
  isGenerator = false;

  constructor(work: unknown, supervisor?: Supervisor) {
    this.supervisor = supervisor;
    this.label = typeof work === "function" ? work : undefined;
    this.body = work;
  }

  get clock(): Clock {
    return this.env.clock;
  }

  get name(): string {
    return nameOf<TaskNode>(this);
  }

  get description(): string {
    return nameOf<TaskNode>(this, guessName);
  }

  get isFinished(): boolean {
    return this.phase === Phase.Closed;
  }

  get isStopping(): boolean {
    let task = this as TaskNode | undefined;
    while (task && !task.isCancelled && !task.cancellation) task = task.parent;
    return task !== undefined;
  }

  /** Whether all of its work was done, so that its value may be given. */
  get hasValue(): boolean {
    return this.failures === undefined && !this.wasCutShort && !isPending(this.value);
  }

  /** What to throw for a task that has ended without a value. */
  get error(): unknown {
    if (this.value !== PENDING) return this.value;
    if (this.failures !== undefined) return this.value = combine(this.failures.map((f) => f.error));
    return new CancelledError(this.name, { cause: this.cancellation?.cause });
  }

  get waitReasons(): string[] {
    const own = Reflect.get(Context.prototype, "waitReasons", this);
    const waits = this.asyncCall?.waits.flatMap((wait) => wait.waitReasons) ?? [];
    return [...this.isWaitingForPromise ? ["a promise"] : waits, ...own];
  }

  /** Whether it is an async function that is at none of Pendant's waits. */
  get isWaitingForPromise(): boolean {
    if (this.phase !== Phase.Running || this.asyncCall?.waits.length !== 0) return false;
    return childrenOf<TaskNode>(this, Role.Awaited).length === 0;
  }

  /** Aborts when its body is cancelled. */
  get signal(): AbortSignal {
    this.controller ??= new AbortController();
    this.asyncCall?.cancel?.aborted();
    if (this.cancellation) this.controller.abort(this.cancellation.errorFor(this.name));
    return this.controller.signal;
  }

  // Waiting for it.

  /** Starts it as a child of the async task that awaits it, or else as a tree. A handle is joined. */
  then<A = T, B = never>(onValue?: Handler<T, A>, onError?: Handler<unknown, B>): Promise<A | B> {
    if (this.role !== Role.Unstarted) return this.join().then(onValue, onError);
    const call = carried() as AsyncCall<TaskNode> | undefined;
    if (call !== undefined && typeof onError !== "function") return thenOrPrint(this, onValue);
    const promise = new Promise<T>((resolve) => this.waiter = resolve as never);
    this.role = Role.Awaited;
    const mayRun = call?.cancel?.admits(this.supervisor?.isShield, (error) => this.reject(error));
    if (mayRun === false) this.drop();
    else this.attach(call?.task, call === undefined ? Role.Root : Role.Awaited).runSoon();
    return promise.then(onValue, onError);
  }

  catch<B = never>(onError?: Handler<unknown, B>): Promise<T | B> {
    return this.then(undefined, onError);
  }

  finally(onSettled?: (() => void) | null): Promise<T> {
    return this.then().finally(onSettled);
  }

  [Symbol.iterator](): Iterator<symbol, T, unknown> {
    if (this.role !== Role.Unstarted) return this.join();
    this.role = Role.Inline;
    return this as never;
  }

  /** As its own iterator, it is asked to stop on its parent's cancel, and waited for. */
  next(): IteratorResult<typeof PENDING> {
    return stepNested(this);
  }

  return(value?: unknown): IteratorResult<typeof PENDING> {
    if (this.phase === Phase.New) this.drop();
    return { value, done: true };
  }

  throw(error: unknown): IteratorResult<typeof PENDING> {
    return answerProbe(this, error);
  }

  join(): Future<T> {
    if (this.role <= Role.Service) return waitUntil<T>(this);
    throw new UsageError("This task has already run. Call the function that made it again.");
  }

  /** With `reason` and `check`, this makes it the condition that `join` waits for. */
  get waiters(): FutureList {
    return (this.waiter ??= new FutureList()) as FutureList;
  }

  get reason(): string {
    return typeof this.label === "string" ? `task "${this.label}"` : "a task";
  }

  /** Gives its value, throws what ended it, or gives `PENDING`. */
  check(): T | typeof PENDING {
    if (this.phase !== Phase.Closed) return PENDING;
    if (this.hasValue) return this.value as T;
    throw this.error;
  }

  /** Lets go of the work of a task that will never begin. */
  drop(): void {
    dropWork(this.body as never);
    this.supervisor?.dropInputs?.();
    this.body = undefined;
    this.wasCutShort = true;
  }

  // Its place in the tree.

  /** Gives it a parent, or none. The caller starts it. */
  attach(parent: TaskNode | undefined, role: number, env = parent?.env ?? this.env): this {
    if (parent === undefined) checkGeneratorPrototype();
    this.env = this.supervisor?.environment?.(env) ?? env;
    this.parent = parent;
    this.role = role;
    if (role !== Role.Inline && role !== Role.Unjoined) this.link();
    if (parent === undefined) return this;
    if (role > Role.Service) this.race = parent.race;
    if (role !== Role.Awaited) this.snapshot = parent.snapshot;
    parent.count(role, 1);
    if (role === Role.Service) parent.defer(this);
    else if (role === Role.Background && parent.phase === Phase.Ending) this.cancel(SCOPE_ENDED);
    else if (role < Role.Awaited && parent.cancellation) this.joinsStop(parent.cancellation);
    return this;
  }

  /** Joins its parent's children, or else the roots. */
  link(): void {
    const list = this.parent ?? roots;
    if (list.newest === this || this.newer !== undefined) return;
    if ((this.older = list.newest) !== undefined) this.older.newer = this;
    list.newest = this;
  }

  unlink(): void {
    const { older, newer } = this, list = this.parent ?? roots;
    if (newer !== undefined) newer.older = older;
    else if (list.newest === this) list.newest = older;
    if (older !== undefined) older.newer = newer;
    this.older = this.newer = undefined;
  }

  /** Gives it another parent, or none. */
  moveTo(parent: TaskNode | undefined): void {
    this.unlink();
    this.parent = parent;
    this.link();
  }

  /** Adds a cleanup entry. If it gives a task, a future or a promise, that is waited for. */
  defer(entry: TaskNode | (() => unknown)): void {
    if (this.cleanups === undefined) this.cleanups = [entry];
    else this.cleanups.push(entry);
  }

  private count(role: number, change: number): void {
    if (role === Role.Spawned || role === Role.Drain) this.spawnedCount += change;
    else if (role !== Role.Background && role !== Role.Awaited && role !== Role.Cleanup) return;
    if (role !== Role.Drain) this.cancellableCount += change;
  }

  /** The outermost task that does nothing but run this one, and give its result. */
  get outermost(): TaskNode {
    let at = this as TaskNode;
    while (at.role === Role.Inline && !at.parent!.isGenerator) at = at.parent!;
    return at;
  }

  // Its body.

  /** Makes `work` the body, and runs it as far as its first wait. */
  run(work: unknown, argument?: unknown): void {
    this.body = undefined;
    if (typeof work !== "function") return startGenerator(this, work);
    if (kindOf(work) === "GeneratorFunction") return startGenerator(this, work(argument));
    const result = this.callFunction(work as never, argument);
    if (this.asyncCall !== undefined) return this.endWith(result as Promise<unknown>);
    const takesAnyValue = this.role === Role.Cleanup || this.supervisor?.isCall === "any";
    if (takesAnyValue && !isTask(result)) this.endBody(result);
    else startGenerator(this, result);
  }

  /** Calls `fn`. If that gives a promise, its waits are this task's until the body ends. */
  callFunction(fn: (argument: never) => unknown, argument?: unknown): unknown {
    const pollsDirectly = this.env.executor === defaultExecutor && this.race === undefined;
    const call = this.asyncCall = new AsyncCall<TaskNode>(this, pollsDirectly);
    const isCleanup = this.role === Role.Cleanup || this.role === Role.Unjoined;
    const result = call.start(fn, argument, isCleanup);
    if (isPromise(result)) storageUse.isNeeded = true;
    else this.endCall();
    return result;
  }

  /** Ends the body when the promise of its function settles. */
  endWith(promise: PromiseLike<unknown>): void {
    void promise.then(
      (value) => this.settle(value, undefined),
      (error) => this.settle(PENDING, this.cancellation?.newsIn(error) ?? [error]),
    );
  }

  private settle(value: unknown, errors: unknown[] | undefined): void {
    if (this.phase !== Phase.Running) return discard(value, this.id), errors?.forEach(reportLate);
    this.endBody(value);
    errors?.forEach((error) => this.fail(error));
    this.runSoon();
  }

  /** Records the end of the body, with a value or `PENDING`. The task goes on in a step. */
  endBody(value: unknown): void {
    const call = this.asyncCall;
    this.phase = Phase.Joining;
    this.value = value;
    this.controller = undefined;
    // An abandoned function keeps its waits, which never resume, and `main` keeps its own.
    if (call && !(call.cancel?.isAbandoned ?? this.outermost.supervisor?.isMain)) this.endCall();
  }

  /** Only a cancel withdraws, so what its function has left pending carries on outside any task. */
  endCall(): void {
    const { cancel } = this.asyncCall!;
    this.asyncCall = void this.asyncCall!.end();
    for (let child = this.newest, older; child !== undefined; child = older) {
      older = child.older;
      const isStopping = child.isCancelled || cancel !== undefined && child.supervisor?.isShield;
      if (child.role !== Role.Awaited || isStopping) continue;
      this.count(child.role, -1);
      child.role = Role.Root;
      child.moveTo(undefined);
    }
  }

  // Cancels and failures.

  cancel(cause: unknown = "it was asked to stop"): void {
    this.cancelWith(new Cancellation(cause));
  }

  cancelWith(cancellation: Cancellation): void {
    if (this.markCancelled()) this.stop(cancellation);
  }

  /** Gives true if it is now to stop. */
  private markCancelled(): boolean {
    if (this.isCancelled || this.phase === Phase.Closed) return false;
    this.isCancelled = true;
    if (this.supervisor?.isShield) this.limit("shielded");
    return !this.supervisor?.isShield;
  }

  /** Leaves it one grace period in which to finish. */
  limit(stage: string): void {
    this.graceTimer ??= callLater(this.clock, this.env.grace, () => {
      const error = overdue<TaskNode>(this, stage);
      this.addFailure(error, true);
      this.cutShort(new Cancellation(error));
    });
  }

  /** Cancels it even if it is a shield, and does not wait for a promise. */
  cutShort(cancellation: Cancellation): void {
    for (let node = this as TaskNode | undefined; node !== undefined; node = node.nested) {
      node.isCancelled = true;
      node.stop(cancellation);
      if (node.isWaitingForPromise) node.asyncCall!.cancel?.abandon();
    }
  }

  /** Ends it early, with all that is under it. By the time this returns, they all know. */
  stop(cancellation: Cancellation): void {
    if (this.cancellation !== undefined || this.phase === Phase.Closed) return;
    this.cancellation = cancellation;
    if (this.newest === undefined && this.nested === undefined) return this.interrupt();
    // A body does not wait for its children, whose cleanup may need a lock that it holds.
    const stopping = tasksUnder<TaskNode>(this, (task) => task.joinsStop(cancellation));
    for (const task of stopping) task.interrupt();
  }

  /** Told that its parent is ending early. Gives true if it now is too. */
  private joinsStop(cancellation: Cancellation): boolean {
    const { role } = this;
    if (role === Role.Cleanup) this.limit("cleaning up");
    if (role === Role.Cleanup || role === Role.Service || role === Role.Drain) return false;
    if (role === Role.Awaited && this.supervisor?.isShield || !this.markCancelled()) return false;
    return this.cancellation === undefined && (this.cancellation = cancellation, true);
  }

  private interrupt(): void {
    const call = this.asyncCall;
    this.supervisor?.stopping?.(this);
    if (call !== undefined && this.phase === Phase.Running) {
      call.cancel = new AsyncCancel(this);
    } else if (this.nested === undefined) {
      // With no fuel, a generator that has cancelled itself suspends at its next wait.
      if (ambient.cx === this) ambient.fuel = 0;
      this.wake();
    }
    if (this.controller !== undefined) void this.signal;
  }

  /** Records an error, and ends the task early. */
  fail(error: unknown): void {
    this.addFailure(error, false);
    this.stop(new Cancellation(error));
  }

  addFailure(error: unknown, isCleanup: boolean): void {
    (this.failures ??= []).push({ error, isCleanup });
  }

  /** Fails if `child` has. But an outcome stands against the late error of a cancelled child. */
  failWith(child: TaskNode, hasOutcome = this.hasValue): void {
    if (child.failures === undefined) return;
    const isLate = child.isCancelled && hasOutcome;
    for (const { error, isCleanup } of child.failures) {
      if (isLate && !isCleanup) reportLate(error);
      else this.addFailure(error, isCleanup || child.role === Role.Cleanup);
    }
    if (this.failures !== undefined) this.stop(new Cancellation(this.failures[0].error));
  }

  takeLateError(error: unknown): boolean {
    const isUnwinding = this.body instanceof Unwinding || this.asyncCall?.cancel !== undefined;
    if (isUnwinding) this.addFailure(error, false);
    return isUnwinding;
  }

  /** Takes on the result of `task`, which nobody will receive: its errors, or what its value holds. */
  abandonResultOf(task: TaskNode): void {
    if (task !== this && task.failures !== undefined) {
      if (this.failures === undefined) this.failures = task.failures;
      else for (const failure of task.failures) this.failures.push(failure);
    } else if (task.value !== PENDING) {
      task.giveBack();
      const opened = resourcesIn(task.value).filter((resource) => resource[OPENED] === task.id);
      for (const resource of opened) this.defer(disposerOf(share(resource)));
    }
  }

  /** As a future's `giveBack`. */
  giveBack(): boolean {
    const source = this.supervisor?.giveBack ? this.supervisor : this.body as Reversible;
    return this.value !== PENDING && source?.giveBack?.() === true;
  }

  // Its steps.

  wake(): void {
    if (this.isQueued || this.phase === Phase.Closed) return;
    this.isQueued = true;
    schedule(this.env.executor, this);
  }

  futureDropped(): void {
    if (!this.isRunning) this.wake();
  }

  /** Asks for a step. It is called in the task's own async context, as the next is. */
  runLater(): void {
    this.snapshot ??= capture();
    this.wake();
  }

  /** Takes a step now if the default executor would be free to. */
  runSoon(isBlocked: boolean = pace.isBlocked): void {
    if (this.env.executor !== defaultExecutor || isBlocked || this.isQueued) this.runLater();
    else pace.spend(this.step(INLINE_FUEL) + 1);
  }

  /** Does what it can on `fuel` polls, and gives how many it made. */
  step(fuel: number, isFromQueue = true): number {
    if (isFromQueue) this.isQueued = false;
    if (depth === MAX_DEPTH) return this.runLater(), 0;
    if (this.race !== undefined && holdsBack<TaskNode>(this)) return this.snapshot ??= capture(), 0;
    const outerFuel = ambient.fuel;
    ambient.fuel = fuel;
    depth++;
    const { snapshot } = this, next = this.advance();
    if (next !== undefined) this.proceed(snapshot, next);
    depth--;
    const left = ambient.fuel;
    ambient.fuel = outerFuel;
    return left > 0 ? fuel - left : fuel;
  }

  /**
   * Whatever waited only for a task that has ended runs in the same step. So a result rises through
   * its wrappers at once, and a race is decided before a rival can take an item.
   */
  private proceed(entered: unknown, next: TaskNode | undefined): void {
    const { executor } = this.env;
    for (let count = 0; next !== undefined && !next.isRunning; count++) {
      if (next.env.executor !== executor || count === MAX_SUCCESSORS) return next.runLater();
      // A user's executor must still see each of its jobs through.
      if (executor !== defaultExecutor) next.wake();
      const isEntered = next.snapshot === entered || next.snapshot === undefined;
      next = isEntered ? next.advance() : resume(next.snapshot, next.advance, next);
    }
  }

  /** Does all that it can for now, and gives the task that can go on next, if there is one. */
  private advance(): TaskNode | undefined {
    if (this.isRunning || this.phase === Phase.Closed) return;
    if (this.phase <= Phase.Running || this.asyncCall !== undefined) {
      const outer = ambient.cx;
      ambient.cx = this;
      this.isRunning = true;
      this.advanceBody();
      if (this.phase === Phase.Running) this.supervisor?.waiting?.(this);
      this.isRunning = false;
      ambient.cx = outer;
    }
    if (this.phase !== Phase.Running) return this.finish();
    if (this.asyncCall !== undefined) return void observers.onAsyncResume?.(this);
    this.snapshot ??= capture();
    this.markWaiting();
  }

  /** Starts the body, or polls what it waits for. */
  advanceBody(): void {
    const { asyncCall: call, supervisor } = this;
    try {
      if (this.phase === Phase.New) {
        this.phase = Phase.Running;
        if (this.cancellation !== undefined) return this.drop(), this.endBody(PENDING);
        if (supervisor?.begin === undefined) this.run(this.body);
        else supervisor.begin(this);
      } else if (call !== undefined) {
        if (call.woken !== undefined) (call.pollWoken() ? takeTurn : releaseTurn)<TaskNode>(this);
      } else if (this.body !== undefined) resumeGenerator(this);
    } catch (error) {
      this.endBody(PENDING);
      this.fail(error);
    }
  }

  /** The order of teardown, once the body has ended. */
  private finish(): TaskNode | undefined {
    if (this.phase === Phase.Joining && this.spawnedCount === 0) {
      this.phase = Phase.Ending;
      if (this.newest !== undefined || this.asyncCall !== undefined) this.endBackground();
      if (this.race && (this.newest || this.cleanups) && this.hasValue) this.race.finishing(this);
    }
    if (this.spawnedCount + this.cancellableCount > 0) return this.waitForChildren();
    if (this.phase === Phase.Ending) {
      this.phase = Phase.Cleaning;
      this.supervisor?.joined?.(this);
    }
    if (this.failures !== undefined || this.wasCutShort) {
      this.abandonResultOf(this);
      this.value = PENDING;
    }
    const entry = this.cleanups?.pop();
    if (entry === undefined) return this.close();
    if (typeof entry === "function") return new TaskNode(entry).attach(this, Role.Cleanup);
    this.cancellableCount++;
    entry.cancel(SCOPE_ENDED);
    return this.waitForChildren();
  }

  private endBackground(): void {
    const isMain = this.asyncCall !== undefined && this.asyncCall.cancel === undefined;
    const cancellation = new Cancellation(isMain ? "main has ended" : SCOPE_ENDED);
    for (let child = this.newest; child !== undefined; child = child.older) {
      const isLeftOver = isMain && child.role === Role.Awaited;
      if (child.role === Role.Background || isLeftOver) child.cancelWith(cancellation);
    }
    if (!isMain) return;
    const waits = this.asyncCall!.waits.filter((wait) => !wait.isCleanup);
    for (const wait of waits) wait.withdraw(cancellation.errorFor(this.name));
    this.endCall();
  }

  /** Gives the cancelled task that it waits for next, if that is ready to stop. */
  private waitForChildren(): TaskNode | undefined {
    this.snapshot ??= capture();
    if (this.cancellableCount === 0 && this.cancellation !== undefined) {
      // This runs as each child ends, so it stops at the first that has its limit already.
      for (let task = this.newest; task !== undefined; task = task.older) {
        if (task.role !== Role.Drain) continue;
        if (task.graceTimer !== undefined) break;
        task.limit("draining");
      }
    }
    let task = this.newest;
    for (let level = 0; task?.isCancelled && level < MAX_DEPTH; level++) {
      if (task.isQueued) return task;
      task = task.newest ?? task.nested;
    }
  }

  private close(): TaskNode | undefined {
    const { parent, role, waiter } = this;
    this.phase = Phase.Closed;
    this.graceTimer?.cancel();
    this.clearWakers();
    // Only a scope that it was disposing can be left.
    while (this.newest !== undefined) this.newest.moveTo(undefined);
    if (role !== Role.Inline) this.unlink();
    this.supervisor?.closed?.(this);
    if (typeof waiter === "function") this.resolve(parent);
    else waiter?.resolveAll();
    const goesOn = role === Role.Inline || parent?.childEnded(this);
    // A handle that outlives its scope keeps nothing of it.
    this.parent = this.snapshot = undefined;
    return goesOn ? parent : undefined;
  }

  private resolve(parent: TaskNode | undefined): void {
    const cancel = parent?.asyncCall?.cancel;
    if (parent !== undefined && cancel?.isAbandoned) return parent.abandonResultOf(this);
    if (parent?.race !== undefined) takeTurn<TaskNode>(parent);
    if (this.hasValue) return (this.waiter as Resolve)(this.value);
    if (parent === undefined || !this.isCancelled) return this.reject(this.error);
    // A `catch` would take the error of a cleanup for the function's own, and carry on.
    parent.abandonResultOf(this);
    cancel?.delivered();
    this.reject(this.cancellation!.errorFor(parent.name));
  }

  private reject(error: unknown): void {
    const isFailure = this.failures !== undefined && error === this.value;
    (this.waiter as Resolve)(isFailure ? rejectedWithCallers(error) : Promise.reject(error));
  }

  /** Gives true if this task may now be able to go on. */
  private childEnded(child: TaskNode): boolean {
    const { role } = child;
    if (role === Role.Unjoined || role === Role.Owned) return false;
    this.count(role, -1);
    if (role === Role.Service) {
      const place = this.cleanups!.lastIndexOf(child);
      if (place < 0) this.cancellableCount--;
      else void this.cleanups!.splice(place, 1);
    }
    if (role === Role.Awaited) {
      this.asyncCall?.cancel?.startGrace();
      observers.onAsyncResume?.(this);
    } else if (role === Role.Service || role === Role.Cleanup) this.failWith(child);
    else {
      const wasStopped = this.cancellation && child.cancellation === this.cancellation;
      if (wasStopped && role !== Role.Background && !child.hasValue) this.wasCutShort = true;
      if (this.supervisor?.childEnded === undefined) this.failWith(child);
      else this.supervisor.childEnded(this, child);
    }
    if (typeof child.value === "object") passOn(child.value, child.id, this.id);
    return this.phase !== Phase.Running;
  }
}

// Bun sizes an object by its base constructor, so with `extends` a spawn takes a third longer.
export interface TaskNode<T> extends Context {}
Object.setPrototypeOf(TaskNode.prototype, Context.prototype);

type Resolve = (value: unknown) => void;
type Handler<T, R> = ((value: T) => R | PromiseLike<R>) | null;

/** The running generator's task, or that of the async function which the running code is part of. */
export function runningNode(): TaskNode | undefined {
  return ambient.cx instanceof TaskNode ? ambient.cx : carried()?.task as TaskNode | undefined;
}
