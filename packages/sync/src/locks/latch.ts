import {
  checkOptions,
  type Condition,
  type Future,
  FutureList,
  PENDING,
  waitUntil,
} from "@pendant/futures";

/**
 * An event that stays happened: once open, it lets every waiter through until it is reset.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Latch } from "@pendant/sync";
 *
 * const calibrated = new Latch();
 * setTimeout(() => calibrated.open());
 * await calibrated.wait();
 * assert(calibrated.isOpen); // Later waits finish at once.
 * ```
 */
export class Latch {
  private state: "open" | "shut";
  private openings = 0;
  /** A wait remembers the count at its first poll, so that it sees an opening that was reset. */
  private readonly opened: Condition<void, { openings?: number }> = {
    waiters: new FutureList(),
    reason: "a latch",
    check: (seen) =>
      this.isOpen || (seen.openings ??= this.openings) !== this.openings ? undefined : PENDING,
  };

  /** Makes a latch that is shut, unless `open` is set. */
  constructor(options?: { readonly open?: boolean }) {
    checkOptions(options, ["open"], "Latch");
    this.state = options?.open ? "open" : "shut";
  }

  /** Whether a wait would finish at once. */
  get isOpen(): boolean {
    return this.state === "open";
  }

  /** Waits until the latch is open. Cancel safety: dropping it affects no other waiter. */
  wait(): Future<void> {
    return waitUntil(this.opened, {});
  }

  /** Releases every waiter, oldest first, and lets later ones straight through. */
  open(): void {
    this.state = "open";
    this.openings++;
    this.opened.waiters.resolveAll();
  }

  /** Shuts the latch again. Waiters that it has released still finish. */
  reset(): void {
    this.state = "shut";
  }
}
