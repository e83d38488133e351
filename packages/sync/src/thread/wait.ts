import {
  cannotGiveBack,
  type Context,
  Future,
  FutureCore,
  PENDING,
  type Poll,
} from "@pendant/futures";
import type { Signal } from "./signal.ts";

/** An operation on shared memory that never waits, and what to sleep on when it cannot finish. */
export interface SharedOperation<T, Input = void> {
  readonly signal: Signal;
  /** What a waiter is said to wait for. */
  readonly reason: string;
  /** Whether it takes an item out of the shared memory, where that cannot be put back. */
  readonly takesItem?: boolean;
  /** Finishes, or gives `PENDING` and has had no effect. */
  attempt(input: Input): Poll<T>;
}

/** Attempts an operation, unless that would overtake a future that waits in this thread. */
export function tryNow<T, Input>(operation: SharedOperation<T, Input>, input: Input): Poll<T> {
  const { isQueue, waiters } = operation.signal;
  return isQueue && !waiters.isEmpty ? PENDING : operation.attempt(input);
}

/**
 * Repeats an operation each time its signal is notified, without holding the thread. Unlike with
 * `waitUntil`, only the oldest waiter may try, and it keeps its place if another thread wins.
 */
export class ThreadWait<T, Input> extends Future<T> {
  declare private readonly operation: SharedOperation<T, Input>;
  declare private readonly input: Input;
  declare private core: FutureCore | undefined;

  constructor(operation: SharedOperation<T, Input>, input: Input) {
    super();
    this.operation = operation;
    this.input = input;
    this.core = undefined;
  }

  protected poll(cx: Context): Poll<T> {
    const { operation, input } = this;
    const signal = operation.signal;
    let value: Poll<T> = PENDING;
    if (this.core === undefined) {
      value = tryNow(operation, input);
      if (value !== PENDING) return value;
      signal.waiters.push(this.core = new FutureCore<void>(undefined));
    } else if (this.hasTurn) value = operation.attempt(input);
    if (value === PENDING && this.hasTurn) {
      signal.listen();
      value = operation.attempt(input);
    }
    if (value === PENDING) this.core.store(cx, operation.reason);
    else this.abandon();
    return value;
  }

  override prepareGiveBack(): void {
    if (this.operation.takesItem) throw cannotGiveBack(this.operation.reason);
  }

  protected override abandon(): void {
    if (this.core === undefined) return;
    this.core.reset();
    this.operation.signal.waiterLeft();
  }

  private get hasTurn(): boolean {
    return !this.operation.signal.isQueue || this.core!.previous === undefined;
  }
}
