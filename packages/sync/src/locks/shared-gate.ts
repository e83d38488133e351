import { FutureList } from "@pendant/futures";
import { Gate, type Ticket } from "../gate.ts";

/** The claim of a reader. */
export const SHARED = 0;
/** The claim of the one reader who may go on to write. */
export const UPGRADABLE = 1;
/** The claim of a writer. */
export const EXCLUSIVE = 2;
/** The claim of a writer who holds `UPGRADABLE`. It goes to the front of the queue. */
export const UPGRADE = 3;

/** The gate of a reader/writer lock. */
export class SharedGate extends Gate {
  private readers = 0;
  private hasUpgrader = false;
  private hasWriter = false;
  /** Upgradable claims that reached the front and stood aside, so that readers could pass. */
  private readonly aside = new FutureList<number>();

  get hasOneHolder(): boolean {
    return this.hasWriter;
  }

  tryTake(claim: number): boolean {
    return (claim === UPGRADE || this.waiters.isEmpty) && this.grant(claim);
  }

  release(claim: number): void {
    if (claim === SHARED) this.readers--;
    else if (claim === UPGRADABLE) this.hasUpgrader = false;
    else this.hasWriter = false;
    this.holder = undefined;
    this.admit();
  }

  protected override enqueue(claim: number, priority: number): Ticket {
    const ticket = super.enqueue(claim, priority);
    if (claim === UPGRADE) {
      ticket.unlist();
      this.waiters.pushFront(ticket);
    } else if (claim === UPGRADABLE) this.admit();
    return ticket;
  }

  protected admit(): void {
    const { waiters, aside } = this;
    while (!this.hasWriter) {
      const claim = waiters.first?.data;
      if (!aside.isEmpty && claim !== UPGRADE && this.grant(UPGRADABLE)) aside.resolveOne();
      if (claim === undefined) return;
      if (this.grant(claim)) waiters.resolveOne();
      else if (claim === UPGRADABLE) aside.push(waiters.pop()!);
      else return;
    }
  }

  /** Takes the claim if it can be held beside those that are. */
  private grant(claim: number): boolean {
    if (this.hasWriter) return false;
    if (claim === SHARED) {
      this.readers++;
      return true;
    }
    if (this.hasUpgrader && claim !== UPGRADE) return false;
    if (claim === UPGRADABLE) return this.hasUpgrader = true;
    return this.hasWriter = this.readers === 0;
  }
}
