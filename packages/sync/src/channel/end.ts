import { type Context, type Future, OPENED, openingStamp } from "@pendant/futures";
import type { Permits, Ticket } from "../gate.ts";
import type { ChannelState } from "./state.ts";

/** What a sender and a receiver have in common: a gate to wait at, whose waits a close wakes. */
export class End<T> {
  declare readonly [OPENED]: number;
  declare readonly state: ChannelState<T>;
  declare readonly gate: Permits;
  declare isOpen: boolean;
  /** A clone's own waits, so that closing many clones does not wake every waiter each time. */
  declare private readonly tickets: Set<Ticket> | undefined;

  constructor(state: ChannelState<T>, gate: Permits, isClone: boolean) {
    this[OPENED] = openingStamp();
    this.state = state;
    this.gate = gate;
    this.isOpen = true;
    this.tickets = isClone ? new Set() : undefined;
  }

  /** `Gate.poll`, for one permit. */
  pollPermit(last: Ticket | undefined, cx: Context, reason: string): Ticket | undefined {
    const ticket = this.gate.poll(last, 1, cx, reason);
    if (this.tickets !== undefined && ticket !== last) {
      if (ticket === undefined) this.tickets.delete(last!);
      else this.tickets.add(ticket);
    }
    return ticket;
  }

  /** `Gate.withdraw`. */
  withdraw(ticket: Ticket | undefined): undefined {
    if (ticket === undefined) return;
    this.tickets?.delete(ticket);
    this.gate.withdraw(ticket);
  }

  /** Closes this end and wakes its waits. Gives false if it was closed already. */
  protected shut(): boolean {
    if (!this.isOpen) return false;
    this.isOpen = false;
    if (this.tickets === undefined) this.gate.wakeAll();
    else for (const ticket of this.tickets) ticket.wake();
    return true;
  }
}

/** A wait on a channel, which `timeoutOrClosed` can limit. */
export interface ChannelFuture<T> extends Future<T> {
  /** What this operation gives when the channel is closed. */
  readonly whenClosed: T;
}
