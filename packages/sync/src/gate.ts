import { type Context, FutureCore, FutureList, type Reason } from "@pendant/futures";

/** A place in a gate's queue. Its data is the claim; once it is ready, the claim is held for it. */
export class Ticket extends FutureCore<number> {
  priority = 0;
}

/**
 * The queue under every lock and channel. A released claim is handed straight to the first
 * waiter, so no newcomer can take it first, and a waiter that withdraws hands it on.
 */
export abstract class Gate {
  declare readonly waiters: FutureList<number>;
  /** The task that took the latest claim, until any is released. Only dumps read it. */
  declare holder: Context | undefined;
  /** Kept between waits, so that a lone waiter allocates nothing. */
  declare private spare: Ticket | undefined;

  constructor() {
    this.waiters = new FutureList();
    this.holder = this.spare = undefined;
  }

  /** Whether `holder` is the only one. */
  abstract get hasOneHolder(): boolean;

  /** Takes the claim if that delays nobody who came earlier. */
  abstract tryTake(claim: number): boolean;

  /** Returns a claim, and admits the waiters that now fit. */
  abstract release(claim: number): void;

  /** Grants the claims of the first waiters, as far as they fit. */
  protected abstract admit(): void;

  /** Queues a claim that `tryTake` refused, behind those of the same priority or higher. */
  protected enqueue(claim: number, priority: number): Ticket {
    const ticket = this.spare ?? new Ticket(claim);
    this.spare = undefined;
    ticket.data = claim;
    ticket.priority = priority;
    let ahead = this.waiters.last as Ticket | undefined;
    while (ahead !== undefined && ahead.priority < priority) ahead = ahead.previous as Ticket;
    this.waiters.insertAfter(ahead, ticket);
    // It may fit where the larger claim that it has passed did not.
    if (ticket.next !== undefined) this.admit();
    return ticket;
  }

  /**
   * Polls for a claim. Gives nothing once it is the caller's, and until then the ticket to pass to
   * the next poll, or to `withdraw`.
   */
  poll(
    ticket: Ticket | undefined,
    claim: number,
    cx: Context,
    reason: Reason,
    priority = 0,
  ): Ticket | undefined {
    if (ticket === undefined) {
      if (this.tryTake(claim)) return undefined;
      ticket = this.enqueue(claim, priority);
    }
    if (!ticket.pollReady(cx, reason)) return ticket;
    ticket.isReady = false;
    this.spare = ticket;
    return undefined;
  }

  /** Ends a wait as if it had never begun. */
  withdraw(ticket: Ticket | undefined): void {
    if (ticket === undefined) return;
    const wasGranted = ticket.isReady;
    ticket.reset();
    this.spare = ticket;
    if (wasGranted) this.release(ticket.data);
    else this.admit();
  }

  /** Has every waiter poll again. They keep their places. */
  wakeAll(): void {
    for (let ticket = this.waiters.first; ticket !== undefined; ticket = ticket.next) ticket.wake();
  }
}

/** A gate whose claims are counts of interchangeable permits. */
export class Permits extends Gate {
  /** The permits that are neither held nor granted to a waiter. */
  declare available: number;
  declare private readonly total: number;

  constructor(available: number) {
    super();
    this.total = this.available = available;
  }

  get hasOneHolder(): boolean {
    return this.total === 1;
  }

  tryTake(count: number): boolean {
    if (this.available < count || !this.waiters.isEmpty) return false;
    this.available -= count;
    return true;
  }

  release(count: number): void {
    this.holder = undefined;
    this.available += count;
    if (!this.waiters.isEmpty) this.admit();
  }

  protected admit(): void {
    const waiters = this.waiters;
    for (let ticket = waiters.first; ticket !== undefined; ticket = waiters.first) {
      if (ticket.data > this.available) return;
      this.available -= ticket.data;
      waiters.resolveOne();
    }
  }
}
