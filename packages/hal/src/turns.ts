import {
  cannotGiveBack,
  type Condition,
  type Context,
  Future,
  FutureCore,
  FutureList,
  PENDING,
  type Poll,
} from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";

/**
 * Operations on one direction of a device, in the order in which they began to wait. Only the first
 * in line is tried, so a later one cannot overtake it, and the device has one task to wake.
 */
export class Turns {
  readonly waiters: FutureList = new FutureList();
  readonly reason: string;
  /** Withdraws whatever the first in line has asked to be woken by. */
  readonly cancel: () => void;

  constructor(reason: string, cancel: () => void) {
    this.reason = reason;
    this.cancel = cancel;
  }

  /**
   * Polls `attempt` in its turn. Before it gives `PENDING`, it must arrange for `cx` to be woken.
   * `giveBack` is as in a `Condition`.
   */
  take<T, A>(
    attempt: (cx: Context, argument: A) => Poll<T>,
    argument: A,
    giveBack?: Condition<T>["giveBack"],
  ): Future<T> {
    return new Turn(this, attempt, argument, giveBack);
  }
}

class Turn<T, A> extends Future<T> {
  declare private readonly turns: Turns;
  declare private readonly attempt: (cx: Context, argument: A) => Poll<T>;
  declare private readonly argument: A;
  declare private readonly putBack: Condition<T>["giveBack"];
  declare private core: FutureCore | undefined;
  declare private taken: Poll<T>;

  constructor(
    turns: Turns,
    attempt: (cx: Context, argument: A) => Poll<T>,
    argument: A,
    putBack: Condition<T>["giveBack"],
  ) {
    super();
    this.turns = turns;
    this.attempt = attempt;
    this.argument = argument;
    this.putBack = putBack;
    this.core = undefined;
    this.taken = PENDING;
  }

  protected poll(cx: Context): Poll<T> {
    const { waiters, reason } = this.turns;
    if (waiters.first === this.core) {
      const value = this.taken = this.attempt(cx, this.argument);
      if (!isPending(value)) {
        this.abandon();
        return value;
      }
    }
    if (this.core === undefined) waiters.push(this.core = new FutureCore(undefined));
    if (waiters.first !== this.core) this.core.store(cx, reason);
    return PENDING;
  }

  override prepareGiveBack(): void {
    if (this.putBack === false) throw cannotGiveBack(this.turns.reason);
  }

  override giveBack(): boolean {
    const { taken, putBack } = this;
    if (isPending(taken) || !putBack) return false;
    this.taken = PENDING;
    putBack(taken);
    this.turns.waiters.first?.wake();
    return true;
  }

  protected override abandon(): void {
    const { core, turns } = this;
    if (core === undefined) return;
    const wasFirst = turns.waiters.first === core;
    core.reset();
    if (!wasFirst) return;
    turns.cancel();
    turns.waiters.first?.wake();
  }
}
