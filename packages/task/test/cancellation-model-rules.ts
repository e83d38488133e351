// What cancellation must do, stated apart from the runtime. The interpreter reports each thing
// that a program does, and the model says whether it was allowed.
import {
  type Context,
  Future,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  Timer,
} from "@pendant/futures";
import { channel } from "@pendant/sync";
import { GraceError, TimeoutError } from "../src/mod.ts";

/** How sure the model is. At the very instant of a deadline, either order is allowed. */
export const NO = 0, MAYBE = 1, YES = 2;
type Certainty = number;

export type Ending = "value" | "error" | "unwound";
export type Role = "body" | "spawn" | "background" | "drain" | "cleanup";

/** The only error that programs throw. */
export class Fault {
  /** Whether declared cleanup threw it, or something that such cleanup had started. */
  mayBeCleanup = false;
}

/** The errors inside any aggregates, and the cause of a timeout. */
export function flatten(error: unknown): unknown[] {
  if (error instanceof AggregateError) return error.errors.flatMap(flatten);
  if (error?.name === "SuppressedError") return [error.suppressed, error.error].flatMap(flatten);
  return error instanceof TimeoutError && "cause" in error && error.cause !== ABORTED
    ? [error, ...flatten(error.cause)]
    : [error];
}

/** A wait that takes an item when it finishes, and so must not finish unheard. */
export class Take extends Future<void> {
  timer: Timer | undefined = undefined;
  private readonly ms: number;

  constructor(ms: number) {
    super();
    this.ms = ms;
  }

  protected poll(cx: Context): Poll<void> {
    this.timer ??= Timer.after(cx.clock, this.ms);
    return this.timer.expired(cx) ? undefined : PENDING;
  }

  protected override abandon(): void {
    this.timer?.cancel();
  }
}

/** How a client answers its signal. */
export const ABORTED = { name: "AbortError" };

export const ITEM_COUNT = 64;

export class Item {}

/** Violations are collected, since a program's own `catch` would swallow a thrown one. */
export class Model {
  readonly violations: string[] = [];
  readonly openGroups = new Set<Group>();
  readonly top: Group = new Group(this, "run", undefined);
  readonly printed: unknown[] = [];
  /** What `all` takes items from. Each must be received, or be there at the end. */
  readonly items = channel<Item>(ITEM_COUNT);
  receivedItems = 0;
  /** Values that no task has opened: a user's own, and one of Pendant's that was open already. */
  readonly borrowed = [{ [Symbol.dispose]: () => this.disposedBorrowed() }, new Parcel()];
  /** How often every microtask has run. */
  turn = 0;
  cleanupWindow = 0;
  hasAsync = false;
  readonly atEnd: (() => void)[] = [];
  private readonly overdue: (() => void)[] = [];
  /** Called from inside the running task, as each step of the program begins. */
  onStep: () => void = () => {};

  constructor() {
    while (this.items.sender.trySend(new Item()));
    this.borrowed[1][Symbol.dispose] = () => this.disposedBorrowed();
  }

  private disposedBorrowed(): void {
    this.require(false, "only what the abandoned child opened is disposed");
  }

  /** The runtime hears of an async function's end some microtasks late. */
  whenSettled(callback: () => void): void {
    this.overdue.push(callback);
  }

  settle(): void {
    this.turn++;
    for (const callback of this.overdue.splice(0)) callback();
  }

  require(condition: unknown, rule: string): void {
    if (!condition) this.violations.push(rule);
  }

  /** Cancels, as surely as `certainty`, what runs under a deadline that `now` has reached. */
  expire(now: number, certainty: Certainty): void {
    for (const group of this.openGroups) {
      if (Math.min(group.deadline, group.windowEnd) <= now) group.stop(certainty);
    }
  }
}

/** What a task gives. It must be received or disposed, once. */
export class Parcel {
  readonly [OPENED] = openingStamp();
  uses = 0;

  [Symbol.dispose](): void {
    this.uses++;
  }
}

/** One call of a generator. */
interface Frame {
  /** Whether it was on the stack when the cancel landed. */
  isCondemned: boolean;
}

/** One task: a stack of frames, and the errors that are on their way out of it. */
export class Strand {
  readonly group: Group;
  readonly role: Role;
  readonly errors = new Map<unknown, Certainty>();
  cancelled: Certainty = NO;
  /** Whether its scope wanted it gone, and so does not miss it. */
  dismissed: Certainty = NO;
  hasStarted = false;
  ending: Ending | undefined = undefined;
  parcel: Parcel | undefined = undefined;
  nested: Group | undefined = undefined;
  isAsync = false;
  /** Whether it was surely cancelled before it ended, and not only as part of its parent's cancel. */
  wasCancelledFirst = false;
  /** What it gave, if anything. */
  value: unknown = undefined;
  /** The errors that declared cleanup threw in this very task. */
  readonly cleanupErrors = new Set<unknown>();
  private hasLanded = false;
  private readonly stack: Frame[] = [];

  constructor(group: Group, role: Role) {
    this.group = group;
    this.role = role;
  }

  get model(): Model {
    return this.group.model;
  }

  /** Once the cancel has landed, what runs is cleanup, which is not cancelled again. */
  get pendingCancel(): Certainty {
    return this.hasLanded ? NO : this.cancelled;
  }

  get isInBackground(): boolean {
    return this.role === "background" || this.group.parent?.isInBackground === true;
  }

  get mayBeCleanup(): boolean {
    return this.hasLanded || this.role === "cleanup" || this.group.parent?.mayBeCleanup === true;
  }

  get isLive(): boolean {
    return this.hasStarted && this.ending === undefined;
  }

  cancel(certainty: Certainty): void {
    if (this.ending !== undefined) return;
    this.cancelled = Math.max(this.cancelled, certainty);
    if (this.nested?.kind === "shield" || this.nested?.isAfterCancel) return;
    this.nested?.stop(this.pendingCancel);
  }

  start(): void {
    this.model.require(this.cancelled !== YES, "a task cancelled before its first step never runs");
    this.model.require(this.model.openGroups.has(this.group), "no task starts in a closed scope");
    if (this.role === "cleanup") {
      const isAlone = !this.group.members.some((member) => member.isLive);
      this.model.require(isAlone, "cleanup entries run last, one at a time");
    }
    this.hasStarted = true;
  }

  enter(): Frame {
    const frame = { isCondemned: false };
    this.stack.push(frame);
    return frame;
  }

  exit(frame: Frame, ending: Ending): void {
    const { model } = this;
    if (ending === "unwound" && !this.hasLanded) this.land();
    model.require(this.stack.pop() === frame, "frames end innermost first");
    if (frame.isCondemned) model.require(ending === "unwound", "cancelled code stays cancelled");
    else model.require(ending !== "unwound", "cleanup after a cancel runs to its end");
  }

  /** A wait has given its result. */
  resumed(): void {
    this.model.require(this.pendingCancel !== YES, "nothing runs after a cancelled wait");
  }

  raised(error: unknown): void {
    for (const cause of flatten(error)) {
      const isOwn = cause instanceof Fault || cause instanceof TimeoutError;
      if (cause instanceof GraceError) this.model.require(false, "cleanup is given its time");
      else this.model.require(isOwn, `a task sees only its own errors, not ${cause}`);
      this.errors.set(cause, YES);
      if (isOwn && this.mayBeCleanup) cause.mayBeCleanup = true;
      if (this.hasLanded || this.role === "cleanup") this.cleanupErrors.add(cause);
    }
  }

  /** The program caught `error`, or the language let a `finally` drop it. */
  settled(error: unknown): void {
    for (const cause of flatten(error)) this.errors.delete(cause);
  }

  end(ending: Ending): void {
    this.model.require(this.stack.length === 0, "every finally runs");
    // An async function can return in spite of the errors of a child that its cancel has reached.
    const isSuccess = ending === "value" && !this.isAsync;
    const hasLostError = isSuccess && [...this.errors.values()].includes(YES);
    this.model.require(!hasLostError, "no error vanishes from a task that succeeds");
    if (isSuccess) this.errors.clear();
    this.ending = ending;
    this.wasCancelledFirst = this.cancelled === YES && (this.group.parent?.cancelled ?? YES) === NO;
    this.group.memberEnded(this, this.isAsync ? MAYBE : YES);
    if (this.isAsync) this.model.whenSettled(() => this.group.memberEnded(this, YES));
  }

  private land(): void {
    this.model.require(this.cancelled !== NO, "a task that nobody cancelled carries on");
    this.hasLanded = true;
    for (const frame of this.stack) frame.isCondemned = true;
  }
}

/** A scope or a combinator. */
export class Group {
  readonly model: Model;
  readonly kind: string;
  readonly members: Strand[] = [];
  readonly errors = new Map<unknown, Certainty>();
  deadline = Infinity;
  windowEnd = Infinity;
  hasOnError = false;
  takesItem = false;
  private readonly unheard = new Set<Strand>();
  readonly handled: unknown[] = [];
  /** How many members it would have if nothing stopped it, where they are made on demand. */
  expected = 0;
  winner: Strand | undefined = undefined;
  stopped: Certainty = NO;
  readonly parent: Strand | undefined;
  /** Whether an async function began it after its cancel, so that it may run for a while. */
  readonly isAfterCancel: boolean;

  constructor(model: Model, kind: string, parent: Strand | undefined, isAfterCancel = false) {
    this.model = model;
    this.kind = kind;
    this.parent = parent;
    this.isAfterCancel = isAfterCancel;
    model.openGroups.add(this);
    if (parent === undefined) return;
    parent.nested = this;
    if (kind !== "shield") this.stopped = isAfterCancel ? MAYBE : parent.pendingCancel;
  }

  private get isRace(): boolean {
    return this.kind === "race" || this.kind === "any";
  }

  add(role: Role): Strand {
    const strand = new Strand(this, role);
    this.members.push(strand);
    this.stop(this.stopped);
    return strand;
  }

  stop(certainty: Certainty): void {
    this.stopped = Math.max(this.stopped, certainty);
    for (const member of this.members) {
      if (member.role !== "drain" && member.role !== "cleanup") member.cancel(certainty);
    }
  }

  /** `heard` is how sure it is that the runtime knows. */
  memberEnded(member: Strand, heard: Certainty): void {
    if (heard === YES) this.unheard.delete(member);
    else this.unheard.add(member);
    const isHandled = this.hasOnError && member.role !== "body" && member.role !== "cleanup";
    for (const [error, certainty] of isHandled ? [] : member.errors) {
      // These expect failures, so only those that come after a cancel are sure to be thrown.
      const isExpected = this.kind === "any" || this.kind === "allSettled" ||
        this.kind === "attempt";
      if (this.kind === "attempt") this.errors.set(error, MAYBE);
      else if (isExpected) {
        this.errors.set(error, Math.min(certainty, Math.max(MAYBE, member.cancelled)));
      } else this.errors.set(error, certainty);
      if (!isExpected) this.stop(Math.min(certainty, member.cancelled === NO ? heard : MAYBE));
    }
    if (this.isRace && member.ending === "value") {
      this.winner ??= member;
      this.stop(member.errors.size > 0 ? MAYBE : heard);
    }
    const awaited = this.members.filter(({ role, ending }) => {
      return role !== "background" && role !== "cleanup" && ending === undefined;
    });
    // A child that was cancelled before its first step ends unseen, perhaps a little later.
    if (!awaited.every((child) => child.dismissed && !child.hasStarted)) return;
    const isSure = awaited.length === 0 && this.unheard.size === 0;
    for (const child of this.members) {
      if (child.role === "background") child.cancel(isSure ? YES : MAYBE);
    }
  }

  /** The parent has come out of the group. With an error, `thrown` is that error. */
  close(ending: Ending, thrown?: unknown): void {
    const { model, members, parent, kind } = this;
    model.openGroups.delete(this);
    model.require(!members.some((member) => member.isLive), `no task outlives its ${kind}`);
    const wasSkipped = members.some((member) => !member.hasStarted && member.cancelled === NO);
    model.require(!wasSkipped, "every child and cleanup entry runs unless it is cancelled");
    const account = (): void => {
      const isAccounted = members.every(({ parcel }) => parcel === undefined || parcel.uses === 1);
      model.require(isAccounted, `${kind} gives or disposes each result, once`);
    };
    // A caller that has outlasted its grace period disposes the result with its own cleanup.
    if (ending === "unwound" && this.stopped === NO) model.atEnd.push(account);
    else account();
    const printed = model.printed.flatMap(flatten);
    this.checkValue(ending);
    this.checkOutcome(ending, thrown);
    if (ending === "unwound") {
      for (const [error, certainty] of this.errors) {
        if (!printed.includes(error)) parent?.errors.set(error, certainty);
      }
    } else {
      const causes = [...ending === "error" ? flatten(thrown) : [], ...printed];
      const isLost = [...this.errors].some(([e, sure]) => sure === YES && !causes.includes(e));
      model.require(!isLost, `no error vanishes from ${kind}`);
    }
    if (parent === undefined) return;
    parent.nested = undefined;
    if (ending === "error" && !parent.isAsync) {
      model.require(parent.pendingCancel !== YES, "catch sees nothing after a cancel");
    }
  }

  private checkValue(ending: Ending): void {
    const { model, kind } = this;
    const needed = this.members.filter((m) => m.role !== "background" && m.dismissed !== YES);
    const isAllThere = needed.length >= this.expected;
    if (ending === "value") {
      const isWhole = isAllThere && needed.every((member) => {
        return member.dismissed || member.ending === "value" || member.ending === "error";
      });
      model.require(this.isRace ? this.winner : isWhole, `${kind} gives no value for partial work`);
      return;
    }
    if (this.takesItem && this.stopped !== NO) return;
    const isDone = this.isRace
      ? this.winner !== undefined
      : isAllThere && needed.every((member) => member.ending === "value");
    model.require(this.mayFail(needed) || !isDone, `${kind} never discards a finished result`);
  }

  /** Whether some error may outweigh the results of `needed`, which have all been given. */
  private mayFail(needed: Strand[]): boolean {
    return this.members.some((member) => {
      const isLoser = member !== this.winner && (this.isRace || !needed.includes(member));
      const isLate = isLoser && member.wasCancelledFirst && member.dismissed === NO;
      if (isLate) return [...member.errors.keys()].some((error) => error.mayBeCleanup);
      return member.errors.size > 0;
    });
  }

  private checkOutcome(ending: Ending, result: unknown): void {
    const { model, members } = this;
    if (
      ending === "value" && !this.hasOnError &&
      !["allSettled", "any", "attempt"].includes(this.kind)
    ) {
      const hasFailed = (member: Strand): boolean =>
        [...member.cleanupErrors].some((error) => member.errors.get(error) === YES);
      const isClean = members.every((member) => !hasFailed(member));
      model.require(isClean, "a failure of declared cleanup is a failure");
    }
    if (ending === "error" && this.kind === "withTimeout" && members[0].wasCancelledFirst) {
      const mayBeAggregate = flatten(result).some((error) => error.mayBeCleanup);
      const isOwn = result instanceof TimeoutError || mayBeAggregate;
      model.require(isOwn, "a timeout throws TimeoutError, with any late error as its cause");
    }
  }
}
