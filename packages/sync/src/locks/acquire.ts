import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { ambient, checkPendable, preempt, stateAfter, stepFor } from "@pendant/futures/driver";
import type { Gate, Ticket } from "../gate.ts";

/** One way of taking one lock. A lock makes it once, so that its futures stay small. */
export interface Access<G> {
  readonly gate: Gate;
  /** The wait reason. */
  readonly reason: string;
  /** Wraps a claim that has been taken. */
  guard(gate: Gate, claim: number): G;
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

  // A copy of `Future`'s two methods, for the engine to specialise: it halves their cost.
  override pend(cx: Context): Poll<G> {
    checkPendable(this.futureState, cx);
    try {
      const value = this.poll(cx);
      this.futureState = stateAfter(value, cx);
      return value;
    } catch (error) {
      throw this.failWith(error);
    }
  }

  override next(): IteratorResult<typeof PENDING, G> {
    return --ambient.fuel < 0 ? preempt() : stepFor(this.pend(ambient.cx!));
  }

  protected poll(cx: Context): Poll<G> {
    const { access, claim } = this;
    const gate = access.gate;
    if (this.ticket === undefined) {
      if (gate.tryTake(claim)) return access.guard(gate, claim);
      this.ticket = gate.enqueue(claim);
    }
    if (!this.ticket.pollReady(cx, access.reason)) return PENDING;
    gate.redeem(this.ticket);
    return access.guard(gate, claim);
  }

  protected override abandon(): void {
    if (this.ticket !== undefined) this.access.gate.withdraw(this.ticket);
  }
}

/** Gives a guard if the claim can be taken without waiting. */
export function tryAcquire<G>(access: Access<G>, claim: number): G | undefined {
  return access.gate.tryTake(claim) ? access.guard(access.gate, claim) : undefined;
}
