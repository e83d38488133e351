import { type Context, Future, FutureCore, FutureList, PENDING, type Poll } from "@pendant/futures";
import { ambient, checkPendable, preempt, stateAfter, stepFor } from "@pendant/futures/driver";
import type { Fiber } from "./fiber.ts";

/** Waits for a fiber to end. */
export class JoinFuture<T> extends Future<T> {
  declare private readonly fiber: Fiber<T>;
  declare private core: FutureCore | undefined;

  constructor(fiber: Fiber<T>) {
    super();
    this.fiber = fiber;
    this.core = undefined;
  }

  // A copy of `Future`'s two methods, for the engine to specialise.
  override pend(cx: Context): Poll<T> {
    checkPendable(this.futureState, cx);
    try {
      const value = this.poll(cx);
      this.futureState = stateAfter(value, cx);
      return value;
    } catch (error) {
      throw this.failWith(error);
    }
  }

  override next(): IteratorResult<typeof PENDING, T> {
    return --ambient.fuel < 0 ? preempt() : stepFor(this.pend(ambient.cx!));
  }

  override get sharesValue(): boolean {
    return true;
  }

  protected poll(cx: Context): Poll<T> {
    const fiber = this.fiber;
    if (fiber.isFinished) return fiber.unwrap();
    if (this.core === undefined) {
      this.core = new FutureCore(undefined);
      (fiber.joiners ??= new FutureList()).push(this.core);
    }
    this.core.store(cx, typeof fiber.label === "string" ? `task "${fiber.label}"` : "a task");
    return PENDING;
  }

  protected override abandon(): void {
    this.core?.reset();
  }
}
