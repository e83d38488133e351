import {
  checkInteger,
  checkOptions,
  type Context,
  Future,
  PENDING,
  type Poll,
  runningTask,
} from "@pendant/futures";
import type { Gate, Ticket } from "../gate.ts";

const MAX_PRIORITY = Number.MAX_SAFE_INTEGER;

/** Settings of one wait for a `Mutex` or a `Semaphore`. */
export interface LockOptions {
  /**
   * A whole number, 0 by default. Higher goes first, and equals go in order of arrival. Joining the
   * queue takes one step for each waiter that is passed.
   */
  readonly priority?: number;
}

/** One way of taking one lock. A lock makes it once, so that its futures stay small. */
export class Access<G> {
  declare readonly gate: Gate;
  declare private readonly name: string;
  /** Wraps a claim that has been taken. */
  declare readonly guard: (gate: Gate, claim: number) => G;
  declare readonly priority: number;

  constructor(gate: Gate, name: string, guard: (gate: Gate, claim: number) => G, priority = 0) {
    this.gate = gate;
    this.name = name;
    this.guard = guard;
    this.priority = priority;
  }

  /** The same way in, with the settings that were given to `caller`. */
  with(options: LockOptions | undefined, caller: string): Access<G> {
    if (options === undefined) return this;
    checkOptions(options, ["priority"], caller);
    const priority = checkInteger(options.priority ?? 0, "A priority", -MAX_PRIORITY, MAX_PRIORITY);
    return new Access(this.gate, this.name, this.guard, priority);
  }

  /** The wait reason. */
  toString(): string {
    const holder = this.gate.hasOneHolder ? this.gate.holder : undefined;
    return holder === undefined ? this.name : `${this.name} held by "${holder.description}"`;
  }
}

/** Waits at a gate, and gives a guard. */
export class Acquire<G> extends Future<G> {
  declare private readonly access: Access<G>;
  declare private readonly claim: number;
  declare private ticket: Ticket | undefined;

  constructor(access: Access<G>, claim: number) {
    super();
    this.access = access;
    this.claim = claim;
    this.ticket = undefined;
  }

  override pend(cx: Context): Poll<G> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, G> {
    return this.inlineNext();
  }

  protected poll(cx: Context): Poll<G> {
    const { access, claim } = this;
    const gate = access.gate;
    this.ticket = gate.poll(this.ticket, claim, cx, access, access.priority);
    if (this.ticket !== undefined) return PENDING;
    gate.holder = cx.task;
    return access.guard(gate, claim);
  }

  protected override abandon(): void {
    this.access.gate.withdraw(this.ticket);
  }
}

/** Gives a guard if the claim can be taken without waiting. */
export function tryAcquire<G>(access: Access<G>, claim: number): G | undefined {
  if (!access.gate.tryTake(claim)) return undefined;
  access.gate.holder = runningTask();
  return access.guard(access.gate, claim);
}
