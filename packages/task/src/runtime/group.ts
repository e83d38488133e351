import { beginningStamp, isPending, PENDING, type Timer } from "@pendant/futures";
import { unheldIn } from "@pendant/futures/driver";
import type { Call, Work } from "../task.ts";
import { startGraceTimer } from "./grace-timer.ts";
import { type Cleanup, disposal } from "./cleanup.ts";
import type { Environment } from "./environment.ts";
import { BACKGROUND, BODY, CLEANUP, DRAIN, Fiber, type Role, SERVICE } from "./fiber.ts";
import { overdue } from "./inspect.ts";
import type { Supervisor } from "./supervisor.ts";

/** Where a group is in its life. docs/architecture.md draws the transitions. */
type Phase =
  /** The body, or the owner, may still add children. */
  | "open"
  /** Waiting for the body and the spawned children. */
  | "joining"
  /** Waiting for the background children, which have been cancelled. */
  | "ending background"
  /** Running cleanup entries. */
  | "cleaning"
  | "closed";

/** How much of a group has been cancelled. `"all"` means that it is ending early. */
type Cancelled = "nothing" | "children" | "all";

/** Keeps `nextToStop` from taking quadratic time in a deep tree. */
const MAX_SEARCH_DEPTH = 16;

/** Groups that have been asked to stop. A list, because they may nest deeper than the stack. */
const stopQueue: Group[] = [];

/**
 * The one scope: a body, its children and its cleanup entries, and the order in which they end.
 * `scope`, `run` and every task combinator are one of these, each with its own supervisor.
 */
export class Group {
  declare readonly supervisor: Supervisor;
  declare env: Environment;
  /** The fiber that waits for this group, if it is not a root. */
  declare parent: Fiber | undefined;
  /** The body, and after it each cleanup entry in turn. */
  declare body: Fiber | undefined;
  /** The newest child, which links to the rest. */
  declare newest: Fiber | undefined;
  /** The result so far, or `PENDING`. */
  declare value: unknown;
  declare errors: unknown[] | undefined;
  declare cancelled: Cancelled;
  /** Whether some of its work was cancelled, so that its value would claim too much. */
  declare wasCutShort: boolean;
  /** The stamp of its beginning. What was opened earlier is not its to dispose. */
  declare readonly since: number;
  /** Children that are not in the background. */
  declare awaitedCount: number;
  /** Children that a stop cancels at once. */
  declare private cancellableCount: number;
  declare private phase: Phase;
  /** A service's entry is its fiber. */
  declare private cleanups: (Cleanup | Fiber)[] | undefined;
  /** The services whose turn to stop has not come. */
  declare services: Set<Fiber> | undefined;
  /** Owned scopes that it is disposing. */
  declare private dependents: Set<Group> | undefined;
  declare private graceTimer: Timer | undefined;

  /** A group that is not a root gets its environment when it is entered. */
  constructor(supervisor: Supervisor, env?: Environment) {
    this.supervisor = supervisor;
    this.env = env!;
    this.parent = undefined;
    this.body = undefined;
    this.newest = undefined;
    this.value = PENDING;
    this.errors = undefined;
    this.cancelled = "nothing";
    this.since = beginningStamp();
    this.awaitedCount = 0;
    this.cancellableCount = 0;
    this.phase = "open";
    this.wasCutShort = false;
    this.cleanups = this.services = undefined;
    this.dependents = undefined;
    this.graceTimer = undefined;
  }

  get isClosed(): boolean {
    return this.phase === "closed";
  }

  get isStopping(): boolean {
    return this.cancelled === "all";
  }

  get hasCleanup(): boolean {
    return this.cleanups !== undefined && this.cleanups.length > 0;
  }

  get acceptsChildren(): boolean {
    return this.phase !== "cleaning" && this.phase !== "closed";
  }

  /** Whether all of its work was done, so that its value may be given. */
  get hasValue(): boolean {
    return !isPending(this.value) && this.errors === undefined && !this.wasCutShort;
  }

  /** Starts a child. After the children have been cancelled, it starts cancelled. */
  spawn<T>(work: Work<T>, role: Role, name?: string, env: Environment = this.env): Fiber<T> {
    // Only the result of a race's own input can decide it.
    const isBystander = env.race !== undefined && !this.supervisor.isRace;
    const child = this.addChild(work, role, isBystander ? { ...env, race: undefined } : env, name);
    child.wake();
    return child;
  }

  /** Like `spawn`, but the caller runs the child or wakes it. */
  addChild<T>(work: Work<T>, role: Role, env: Environment, name?: string): Fiber<T> {
    const child = new Fiber(work, this, env, role, name);
    if (this.newest !== undefined) {
      child.olderSibling = this.newest;
      this.newest.newerSibling = child;
    }
    this.newest = child;
    this.count(role, 1);
    if (this.cancelled !== "nothing") this.cancelChild(child);
    else if (role === BACKGROUND && this.phase === "ending background") child.cancel();
    return child;
  }

  /** Starts a child that is cancelled only when its turn comes among the cleanup entries. */
  startService<T>(work: Work<T>, name: string | undefined, env: Environment): Fiber<T> {
    const service = new Fiber(work, this, { ...env, race: undefined }, SERVICE, name);
    (this.cleanups ??= []).push(service);
    (this.services ??= new Set()).add(service);
    service.wake();
    return service;
  }

  defer(cleanup: Cleanup): void {
    (this.cleanups ??= []).push(cleanup);
  }

  /** Cancels the children, newest first, and leaves the body running. */
  cancelChildren(): void {
    if (this.cancelled === "nothing") this.cancelled = "children";
    for (let child = this.newest; child !== undefined; child = child.olderSibling) {
      this.cancelChild(child);
    }
    this.supervisor.childrenCancelled();
  }

  /** Asks the group to end early. By the time the outermost call returns, its whole tree knows. */
  requestStop(): void {
    if (stopQueue.push(this) > 1) return;
    try {
      for (const group of stopQueue) group.supervisor.stopRequested(group);
    } finally {
      stopQueue.length = 0;
    }
  }

  /** Ends the group early, even if it is a shield. */
  stopNow(): void {
    if (this.isStopping || this.isClosed) return;
    this.cancelled = "all";
    this.cancelChildren();
    this.stopDependents();
    if (this.phase === "cleaning") this.limitCleanup();
    // It does not wait for the children, whose cleanup may need a lock that it holds.
    else this.body?.cancel();
    this.seal();
  }

  stopDependents(): void {
    this.dependents?.forEach((dependent) => dependent.requestStop());
  }

  /** Has an owned scope stop when this group does, or now if it has. */
  addDependent(scope: Group): void {
    if (this.isStopping) return scope.requestStop();
    if (scope.isClosed) return;
    const dependents = this.dependents ??= new Set();
    if (dependents.has(scope)) return;
    dependents.add(scope);
    scope.supervisor.addedTo(dependents);
  }

  fail(error: unknown): void {
    (this.errors ??= []).push(error);
    this.supervisor.failed(error);
    this.stopNow();
  }

  /** Gives the fiber that can now go on, if there is one. The caller runs it or wakes it. */
  memberEnded(member: Fiber): Fiber | undefined {
    if (member.role === SERVICE) {
      if (member === this.body) this.body = undefined;
      else void this.cleanups!.splice(this.cleanups!.lastIndexOf(member), 1);
      this.services!.delete(member);
      this.supervisor.serviceEnded(this, member);
      return this.advance();
    }
    if (member === this.body) {
      this.body = undefined;
      if (member.role === CLEANUP) this.stopGrace();
      else if (member.hasSucceeded) this.value = member.result;
      if (member.hasFailed) this.fail(member.result);
      return this.sealAndGetNext();
    }
    const { olderSibling, newerSibling, role } = member;
    if (newerSibling === undefined) this.newest = olderSibling;
    else newerSibling.olderSibling = olderSibling;
    if (olderSibling !== undefined) olderSibling.newerSibling = newerSibling;
    member.olderSibling = member.newerSibling = undefined;
    this.count(role, -1);
    if (role !== BACKGROUND && member.wasCutShort) this.wasCutShort = true;
    this.supervisor.childEnded(this, member);
    return this.advance() ?? this.nextToStop();
  }

  /** Makes the body. The caller runs it or wakes it. */
  makeBody(work: Work<unknown> | Call, name?: string): Fiber {
    return this.body = new Fiber(work, this, this.env, BODY, name);
  }

  /** Lets the group close once its body and children have ended. */
  seal(): void {
    if (this.phase === "open") this.phase = "joining";
    this.advance()?.wake();
  }

  /** Like `seal`, but gives the fiber that can now go on. The caller runs it or wakes it. */
  sealAndGetNext(): Fiber | undefined {
    if (this.phase === "open") this.phase = "joining";
    return this.advance() ?? this.nextToStop();
  }

  /** Takes `seal` back, unless the group has begun to end. */
  unseal(): void {
    if (this.phase === "joining" && !this.isStopping) this.phase = "open";
  }

  /** Calls `expired` after one grace period, unless one is running already. */
  startGrace(expired: () => void): void {
    this.graceTimer ??= startGraceTimer(this.env.clock, this.env.grace, () => {
      this.graceTimer = undefined;
      expired();
    });
  }

  /** Plans the disposal of a value that nobody will receive. */
  abandon(value: unknown): void {
    for (const resource of unheldIn(value, this.since)) this.defer(disposal(resource));
  }

  /** Moves to the next phase if it can. Gives the cleanup entry or the parent that is to run. */
  private advance(): Fiber | undefined {
    if (this.phase === "open" || this.phase === "closed" || this.body !== undefined) return;
    if (this.newest !== undefined) {
      if (this.isStopping && this.cancellableCount === 0) return void this.limitDrain();
      if (this.awaitedCount > 0 || this.phase !== "joining") return;
      this.phase = "ending background";
      for (let child: Fiber | undefined = this.newest; child; child = child.olderSibling) {
        child.cancel();
      }
      return;
    }
    if (this.phase !== "cleaning") {
      this.phase = "cleaning";
      this.stopGrace();
      this.supervisor.joined(this);
    }
    if (!isPending(this.value) && !this.hasValue) {
      this.abandon(this.value);
      this.value = PENDING;
    }
    const cleanup = this.cleanups?.pop();
    if (cleanup === undefined) {
      this.phase = "closed";
      this.supervisor.closed(this);
      // A running parent is polling this group, and is about to look.
      return this.parent?.isRunning ? undefined : this.parent;
    }
    if (cleanup instanceof Fiber) {
      this.services!.delete(cleanup);
      return void (this.body = cleanup).cancel();
    }
    this.body = new Fiber(cleanup as Work<unknown>, this, this.env, CLEANUP, undefined);
    if (this.isStopping) this.limitCleanup();
    return this.body;
  }

  /** The cancelled fiber that this group waits for next, if it is ready to stop. */
  private nextToStop(): Fiber | undefined {
    let fiber = this.newest ?? this.body;
    for (let depth = 0; fiber?.isCancelRequested && depth < MAX_SEARCH_DEPTH; depth++) {
      if (fiber.isQueued) return fiber;
      fiber = fiber.nested?.newest ?? fiber.nested?.body;
    }
  }

  private cancelChild(child: Fiber): void {
    if (this.isStopping) {
      // The grace period of a draining child begins when the rest have ended.
      if (child.role !== DRAIN) child.interrupt();
    } else if (child.role === DRAIN) this.limitDrain();
    else child.cancel();
  }

  private limitDrain(): void {
    this.startGrace(() => this.endDrain());
  }

  private endDrain(): void {
    for (let child = this.newest; child !== undefined; child = child.olderSibling) {
      if (child.role !== DRAIN || child.isCancelRequested) continue;
      (this.errors ??= []).push(overdue(child, "draining"));
      child.cancel();
    }
    if (this.errors !== undefined) this.stopNow();
  }

  private limitCleanup(): void {
    const entry = this.body;
    // A cancelled service has a grace period of its own.
    if (entry?.role !== CLEANUP) return;
    this.startGrace(() => {
      this.fail(overdue(entry, "cleaning up"));
      entry.cancel();
      entry.nested?.supervisor.abandonPromise(entry.nested);
    });
  }

  stopGrace(): void {
    this.graceTimer?.cancel();
    this.graceTimer = undefined;
  }

  private count(role: Role, change: number): void {
    if (role !== BACKGROUND) this.awaitedCount += change;
    if (role !== DRAIN) this.cancellableCount += change;
  }
}
