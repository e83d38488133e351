// What cancellation must do, stated apart from the runtime. The interpreter reports each thing
// that a program does, and the model says whether it was allowed.
import { GraceError, TimeoutError } from "../src/mod.ts";

/** How sure the model is. At the very instant of a deadline, either order is allowed. */
export const NO = 0, MAYBE = 1, YES = 2;
type Certainty = number;

export type Ending = "value" | "error" | "unwound";
export type Role = "body" | "spawn" | "background" | "drain" | "cleanup";

/** The only error that programs throw. */
export class Fault extends Error {}

/** The errors inside any aggregates. */
export function flatten(error: unknown): unknown[] {
  if (error instanceof AggregateError) return error.errors.flatMap(flatten);
  if (error?.name === "SuppressedError") return [error.suppressed, error.error].flatMap(flatten);
  return [error];
}

/** Violations are collected, since a program's own `catch` would swallow a thrown one. */
export class Model {
  readonly violations: string[] = [];
  readonly openGroups = new Set<Group>();
  readonly top: Group = new Group(this, "run", undefined);
  /** Called from inside the running task, as each step of the program begins. */
  onStep: () => void = () => {};

  require(condition: unknown, rule: string): void {
    if (!condition) this.violations.push(rule);
  }

  /** Cancels, as surely as `certainty`, what runs under a deadline that `now` has reached. */
  expire(now: number, certainty: Certainty): void {
    for (const group of this.openGroups) if (group.deadline <= now) group.stop(certainty);
  }
}

/** What a task gives. It must be received or disposed, once. */
export class Parcel {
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

  get isLive(): boolean {
    return this.hasStarted && this.ending === undefined;
  }

  cancel(certainty: Certainty): void {
    this.cancelled = Math.max(this.cancelled, certainty);
    if (this.nested?.kind !== "shield") this.nested?.stop(this.pendingCancel);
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
    }
  }

  /** The program caught `error`, or the language let a `finally` drop it. */
  settled(error: unknown): void {
    for (const cause of flatten(error)) this.errors.delete(cause);
  }

  end(ending: Ending): void {
    this.model.require(this.stack.length === 0, "every finally runs");
    const hasLostError = ending === "value" && [...this.errors.values()].includes(YES);
    this.model.require(!hasLostError, "no error vanishes from a task that succeeds");
    if (ending === "value") this.errors.clear();
    this.ending = ending;
    this.group.memberEnded(this);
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
  hasOnError = false;
  /** How many members it would have if nothing stopped it, where they are made on demand. */
  expected = 0;
  winner: Strand | undefined = undefined;
  stopped: Certainty = NO;
  readonly parent: Strand | undefined;

  constructor(model: Model, kind: string, parent: Strand | undefined) {
    this.model = model;
    this.kind = kind;
    this.parent = parent;
    model.openGroups.add(this);
    if (parent === undefined) return;
    parent.nested = this;
    if (kind !== "shield") this.stopped = parent.pendingCancel;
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

  memberEnded(member: Strand): void {
    const isHandled = this.hasOnError && member.role !== "body" && member.role !== "cleanup";
    for (const [error, certainty] of isHandled ? [] : member.errors) {
      // These two expect failures, so only those that come after a cancel are sure to be thrown.
      const isExpected = this.kind === "any" || this.kind === "allSettled";
      if (isExpected) {
        this.errors.set(error, Math.min(certainty, Math.max(MAYBE, member.cancelled)));
      } else this.errors.set(error, certainty);
      if (!isExpected) this.stop(certainty);
    }
    if (this.isRace && member.ending === "value" && this.winner === undefined) {
      this.winner = member;
      this.stop(YES);
    }
    const awaited = this.members.filter(({ role, ending }) => {
      return role !== "background" && role !== "cleanup" && ending === undefined;
    });
    // A child that was cancelled before its first step ends unseen, perhaps a little later.
    if (!awaited.every((child) => child.dismissed && !child.hasStarted)) return;
    const isSure = awaited.length === 0;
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
    const isAccounted = members.every(({ parcel }) => parcel === undefined || parcel.uses === 1);
    model.require(isAccounted, `${kind} gives or disposes each result, once`);
    this.checkValue(ending);
    if (ending === "unwound") {
      for (const [error, certainty] of this.errors) parent?.errors.set(error, certainty);
    } else {
      const causes = ending === "error" ? flatten(thrown) : [];
      const isLost = [...this.errors].some(([e, sure]) => sure === YES && !causes.includes(e));
      model.require(!isLost, `no error vanishes from ${kind}`);
    }
    if (parent === undefined) return;
    parent.nested = undefined;
    if (ending === "error") {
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
    const hasErrors = [...this.errors.values()].some((sure) => sure === YES || this.kind !== "any");
    const isDone = this.isRace
      ? this.winner !== undefined && !this.mayHaveFailedLate()
      : isAllThere && needed.every((member) => member.ending === "value");
    model.require(hasErrors || !isDone, `${kind} never discards a finished result`);
  }

  private mayHaveFailedLate(): boolean {
    return this.members.some((member) => member.errors.size > 0 && member.cancelled !== NO);
  }
}
