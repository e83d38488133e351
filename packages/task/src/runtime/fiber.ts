import {
  type Clock,
  Context,
  type Future,
  isPending,
  PENDING,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { ambient, currentContext, hold, pace, type Runnable } from "@pendant/futures/driver";
import { CancelledError } from "../errors.ts";
import type { TaskHandle } from "../handle.ts";
import { type Call, dropWork, type Steps, type Work } from "../task.ts";
import { currentAsyncTask } from "./async-context.ts";
import { findCallSite, generatorNext, isGenerator } from "./chain.ts";
import type { Environment } from "./environment.ts";
import { defaultExecutor } from "./executor.ts";
import { combine } from "./failures.ts";
import type { Group } from "./group.ts";
import { describe, nameOf } from "./inspect.ts";
import { ENDED, Joiners } from "./joiners.ts";
import type { RaceTurn } from "./race-turn.ts";
import { Unwinding } from "./unwinding.ts";

/** What a fiber is to its group. */
export const SPAWNED = 0, BACKGROUND = 1, DRAIN = 2, BODY = 3, CLEANUP = 4, SERVICE = 5;
/** One of the roles above. */
export type Role = 0 | 1 | 2 | 3 | 4 | 5;

// The states of a fiber are drawn in docs/architecture.md. They share one integer with its role,
// since one more field would make a parked task about 100 bytes larger on Bun.
const ROLE = 7;

/** Where it is in its life. */
const PHASE = 7 << 3;
const NEW = 0, STARTED = 1 << 3, UNWINDING = 2 << 3;
/** Its grace period is over, and the generator that is being abandoned must start nothing. */
const ABANDONING = 3 << 3;
const SUCCEEDED = 4 << 3, FAILED = 5 << 3, CANCELLED = 6 << 3;

/** Who has cancelled it, if anyone. */
const CANCEL = 3 << 6;
const NOT_CANCELLED = 0, BY_REQUEST = 1 << 6;
/** Its group is stopping, and the group's work is incomplete unless this fiber succeeds. */
const BY_GROUP = 2 << 6;

/** What its executor has to do for it. */
const TURN = 3 << 8;
const IDLE = 0, QUEUED = 1 << 8;
/** It was woken before a deadline, and may poll once more before that deadline's cancel lands. */
const QUEUED_FOR_LAST_POLL = 2 << 8;

/** It is on the native stack. It may be queued as well, if it has woken itself. */
const RUNNING = 1 << 10;
/** It has an entry in `controllers`. */
const HAS_SIGNAL = 1 << 11;
/** Its label is its `Joiners`. */
const HAS_JOINERS = 1 << 12;
/** Its steps are a native generator. */
const IS_GENERATOR = 1 << 13;

const controllers = new WeakMap<Fiber, AbortController>();

/** Enough for a step that does not come from a queue to reach its first real wait. */
const INLINE_FUEL = 16;

/** Bounds how long a result that rises through nested scopes keeps the thread. */
const MAX_SUCCESSORS = 256;

/** One stack of generators that an executor runs step by step. It is also its own handle. */
export class Fiber<T = unknown> extends Context implements Runnable, TaskHandle<T> {
  declare nextRunnable: Runnable | undefined;
  declare private state: number;
  /** In turn: the work, its steps, perhaps their unwinding, and last the value or the error. */
  declare private slot: unknown;
  declare readonly env: Environment;
  /** A name, or what has one: its function, and later its `Joiners`. */
  declare label: string | { readonly name: string } | undefined;
  declare group: Group | undefined;
  declare olderSibling: Fiber | undefined;
  declare newerSibling: Fiber | undefined;
  /** The group that this fiber has entered and waits for. */
  declare nested: Group | undefined;

  constructor(
    work: Work<T> | Call,
    group: Group,
    env: Environment,
    role: Role,
    name: string | undefined,
  ) {
    super();
    this.nextRunnable = undefined;
    this.state = role;
    this.slot = work;
    this.env = env;
    this.label = name ?? (typeof work === "function" ? work : undefined);
    this.group = group;
    this.olderSibling = undefined;
    this.newerSibling = undefined;
    this.nested = undefined;
  }

  get clock(): Clock {
    return this.env.clock;
  }

  get name(): string {
    return nameOf(this);
  }

  override get description(): string {
    return describe(this);
  }

  /** The stack frame of its own generator, if it has one that is suspended. */
  get callSite(): string | undefined {
    return (this.state & PHASE) === STARTED && !this.isRunning
      ? findCallSite(this.slot as Steps)
      : undefined;
  }

  /** Aborts when it is cancelled. */
  get signal(): AbortSignal {
    let controller = controllers.get(this);
    if (controller === undefined) controllers.set(this, controller = new AbortController());
    this.state |= HAS_SIGNAL;
    if (this.isCancelRequested) {
      controller.abort(CancelledError.withoutStack(this.name, this.group));
    }
    return controller.signal;
  }

  get role(): Role {
    return (this.state & ROLE) as Role;
  }

  private get hasLastPoll(): boolean {
    return (this.state & TURN) === QUEUED_FOR_LAST_POLL;
  }

  private setState(part: number, state: number): void {
    this.state = this.state & ~part | state;
  }

  get isQueued(): boolean {
    return (this.state & TURN) !== IDLE;
  }

  get isRunning(): boolean {
    return (this.state & RUNNING) !== 0;
  }

  get isFinished(): boolean {
    return (this.state & PHASE) >= SUCCEEDED;
  }

  get hasSucceeded(): boolean {
    return (this.state & PHASE) === SUCCEEDED;
  }

  get hasFailed(): boolean {
    return (this.state & PHASE) === FAILED;
  }

  get isCancelRequested(): boolean {
    return (this.state & CANCEL) !== NOT_CANCELLED;
  }

  /** Whether a cancel is waiting to land. Once it has, the waits of cleanup go on as usual. */
  get isCancelPending(): boolean {
    return this.isCancelRequested && (this.state & PHASE) < UNWINDING;
  }

  get mayEnterScope(): boolean {
    return (this.state & PHASE) !== ABANDONING;
  }

  get wasCutShort(): boolean {
    return (this.state & CANCEL) === BY_GROUP && !this.hasSucceeded;
  }

  /** The value or the error of a finished fiber. */
  get result(): unknown {
    return this.slot;
  }

  /** Gives the value of a finished fiber, or throws what ended it. */
  unwrap(): T {
    if (!this.hasSucceeded) throw this.hasFailed ? this.slot : new CancelledError(this.name);
    // Its scope holds the value, unless that has closed and given the value away.
    hold(this.slot);
    return this.slot as T;
  }

  join(): Future<T> {
    if (this.isFinished) return waitUntil<T, Fiber<T>>(ENDED as Joiners<T>, this);
    if ((this.state & HAS_JOINERS) === 0) this.label = new Joiners(this.label);
    this.state |= HAS_JOINERS;
    return waitUntil<T, Fiber<T>>(this.label as Joiners<T>, this);
  }

  [Symbol.iterator](): Steps<T> {
    return this.join();
  }

  then<A = T, B = never>(
    onValue?: ((value: T) => A | PromiseLike<A>) | null,
    onError?: ((error: unknown) => B | PromiseLike<B>) | null,
  ): Promise<A | B> {
    return this.join().then(onValue, onError);
  }

  wake(): void {
    if (this.isQueued || this.isFinished) return;
    this.state |= QUEUED;
    this.env.queue.schedule(this);
  }

  /** Runs a step now if the default executor would be free to, and otherwise asks for one. */
  resumeNow(): void {
    const isFree = this.env.executor === defaultExecutor && !pace.isBlocked && !this.isQueued;
    // A rival that is waiting for its turn goes first.
    if (!isFree || (this.env.race !== undefined && (this.state & PHASE) === NEW)) {
      return this.wake();
    }
    pace.spend(this.step(INLINE_FUEL) + 1);
  }

  override call<A>(fn: (argument: A) => unknown, argument: A): unknown {
    return this.env.starter.callAsTask(fn, undefined, argument);
  }

  override futureDropped(): void {
    if (!this.isRunning) this.wake();
  }

  override takeLateError(error: unknown): boolean {
    if ((this.state & PHASE) < UNWINDING) return false;
    // Failing a race or a scope that has its result would lose that result.
    for (let group = this.group; group !== undefined; group = group.parent?.group) {
      if (!group.isStopping && group.hasValue) return false;
      if (!group.parent?.isCancelRequested) break;
    }
    (this.slot as Unwinding).collect(error);
    return true;
  }

  cancel(): void {
    this.cancelBy(BY_REQUEST);
  }

  /** Cancels on behalf of a group that is stopping. */
  interrupt(): void {
    this.cancelBy(BY_GROUP);
  }

  private cancelBy(cause: number): void {
    if (this.isCancelRequested || this.isFinished) return;
    this.setState(CANCEL, cause);
    // With no fuel, a task that has cancelled itself suspends at its next wait.
    if (ambient.cx === this) ambient.fuel = 0;
    if (this.nested === undefined) this.wake();
    else this.nested.requestStop();
    if ((this.state & HAS_SIGNAL) !== 0) void this.signal;
  }

  setAbandoning(isAbandoning: boolean): void {
    this.setState(PHASE, isAbandoning ? ABANDONING : UNWINDING);
  }

  /** For a fiber that is queued. */
  allowLastPoll(): void {
    if (!this.isCancelRequested) this.setState(TURN, QUEUED_FOR_LAST_POLL);
  }

  /**
   * If the task ends, whatever waited only for that runs in the same step. So a result rises
   * through its wrappers at once, and a race is decided before a rival can take an item.
   */
  step(fuel: number): number {
    const { hasLastPoll } = this;
    this.setState(TURN, IDLE);
    const { race } = this.env;
    if (race !== undefined) return this.stepInRace(race, fuel, hasLastPoll);
    const left = this.advance(fuel, hasLastPoll);
    return fuel - (this.isFinished ? this.runSuccessors(left) : left);
  }

  private stepInRace(race: RaceTurn, fuel: number, hasLastPoll: boolean): number {
    if (!this.isCancelRequested && !this.isFinished && race.holdsBack(this)) return 0;
    const holder = race.holderFor(this);
    const turns = race.turns;
    let left = this.advance(fuel, hasLastPoll);
    if (this.isFinished) left = this.runSuccessors(left);
    // If a wait has finished in this step, its function has the turn anew.
    if (holder !== undefined && race.turns === turns) race.release(holder);
    return fuel - left;
  }

  /** Gives the fuel that is left, less one for each successor. */
  private runSuccessors(left: number): number {
    const { queue, executor } = this.env;
    let count = 0;
    for (let next = this.end(); next !== undefined; next = next.end()) {
      const canRunNow = next.env.queue === queue && !next.hasLastPoll && ++count < MAX_SUCCESSORS;
      // A user's executor must still see each of its jobs through.
      if (!canRunNow || executor !== defaultExecutor) next.wake();
      if (!canRunNow) break;
      left = next.advance(left, false);
      if (!next.isFinished) break;
    }
    return left - count;
  }

  /** Runs inside another task's step, until it suspends or ends. Gives the fuel left. */
  run(fuel: number): number {
    const left = this.advance(fuel, false);
    if (this.isFinished) this.end()?.wake();
    return left;
  }

  private advance(fuel: number, hasLastPoll: boolean): number {
    if (this.isFinished || this.isRunning) return fuel;
    const { cx: outer, fuel: outerFuel } = ambient;
    ambient.cx = this;
    ambient.fuel = fuel;
    this.state |= RUNNING;
    let ending: number;
    try {
      ending = this.isCancelRequested ? this.stop(hasLastPoll) : this.resume();
    } catch (error) {
      this.slot = error;
      ending = FAILED;
    }
    const left = ambient.fuel;
    ambient.cx = outer;
    ambient.fuel = outerFuel;
    this.state &= ~RUNNING;
    if (ending !== 0) this.setState(PHASE, ending);
    else this.markWaiting();
    return left > 0 ? left : 0;
  }

  /** Passes a proper suspension or an end through, and throws any other back into the task. */
  checkSuspension(steps: Steps, result: IteratorResult<unknown>): IteratorResult<unknown> {
    while (!result.done && !this.isProperSuspension(result)) {
      const error = badSuspension(this.name, result.value);
      if (steps.throw === undefined) throw error;
      result = steps.throw(error);
    }
    return result;
  }

  private isProperSuspension(result: IteratorResult<unknown>): boolean {
    const canWake = this.hasWakers || this.isQueued || this.nested !== undefined;
    return canWake && isPending(result.value);
  }

  /** This and `stop` give the phase that the task has ended in, or 0 if it goes on. */
  private resume(): number {
    if ((this.state & PHASE) === NEW) this.start();
    const steps = this.slot as Steps;
    // Each generator function has a prototype of its own, which makes `steps.next` slow to find.
    let result: IteratorResult<unknown> = (this.state & IS_GENERATOR) !== 0
      ? generatorNext.call(steps)
      : steps.next();
    if (!result.done) {
      if (this.isProperSuspension(result)) return 0;
      if (!(result = this.checkSuspension(steps, result)).done) return 0;
    }
    this.slot = result.value;
    return SUCCEEDED;
  }

  private start(): void {
    this.setState(PHASE, STARTED);
    const work = this.slot as Work<T>;
    if (typeof work === "function" || !isGenerator(work)) {
      this.slot = this.env.starter.startWork(work, this.role === CLEANUP);
      if (!isGenerator(this.slot as Steps)) return;
    }
    this.state |= IS_GENERATOR;
  }

  private stop(hasLastPoll: boolean): number {
    if ((this.state & PHASE) === NEW) {
      dropWork(this.slot as Work<T>);
      this.slot = undefined;
      return CANCELLED;
    }
    if ((this.state & PHASE) === STARTED) {
      const nested = this.nested;
      if (nested !== undefined) {
        if (!nested.isClosed) return 0;
        if (nested.hasValue) {
          // The value is not lost: the task takes it, and the cancel lands at its next wait.
          ambient.fuel = 0;
          return this.resume();
        }
        this.nested = undefined;
      } else if (hasLastPoll) {
        ambient.fuel = 1;
        this.wake();
        return this.resume();
      }
      this.setState(PHASE, UNWINDING);
      const steps = this.slot as Steps;
      (this.slot = new Unwinding(this, nested?.errors)).dropWait(steps);
    }
    const unwinding = this.slot as Unwinding;
    if (!unwinding.advance()) return 0;
    if (unwinding.errors !== undefined) throw combine(unwinding.errors);
    this.slot = undefined;
    return CANCELLED;
  }

  /** Tells the group and the joiners, and gives the fiber that can now go on, if there is one. */
  private end(): Fiber | undefined {
    const group = this.group;
    if (group === undefined) return;
    this.clearWakers();
    if ((this.state & HAS_JOINERS) !== 0) (this.label as Joiners<T>).waiters.resolveAll();
    const successor = group.memberEnded(this);
    // A handle that outlives its scope keeps nothing of it.
    this.group = undefined;
    return successor;
  }
}

function badSuspension(task: string, yielded: unknown): UsageError {
  return new UsageError(
    yielded === PENDING
      ? `Task "${task}" waits on a future that gave PENDING without storing a waker, so nothing ` +
        "could wake it. Call waker.store(cx, reason) first."
      : `Task "${task}" used a bare \`yield\`. Wait with \`yield*\`, or use \`yield* yieldNow()\`.`,
  );
}

/** The running fiber, or that of the async function which the running code is part of. */
export function runningFiber(): Fiber | undefined {
  return ambient.cx instanceof Fiber ? ambient.cx : currentAsyncTask()?.fiber;
}

/**
 * The running fiber.
 * @throws {UsageError} outside a task.
 */
export function currentFiber(): Fiber {
  const cx = currentContext();
  if (cx instanceof Fiber) return cx;
  throw new UsageError("Scopes and tasks need a task to run in. Start one with run() or main().");
}
