import { ambient } from "./driver/ambient.ts";
import { pace } from "./driver/pace.ts";
import type { Clock } from "./time/clock.ts";
import type { Waker } from "./waker.ts";

/**
 * The task on whose behalf a future is polled. Futures pass it to their children and store it in
 * wakers; only an executor needs to subclass it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type Context, Future } from "@pendant/futures";
 * import { named } from "@pendant/task";
 *
 * class WhoWaits extends Future<string> {
 *   protected poll(cx: Context): string {
 *     return cx.name;
 *   }
 * }
 *
 * assert.equal(await named("logger", async () => await new WhoWaits()), "logger");
 * ```
 */
export abstract class Context {
  /** The newest armed waker, which links to the rest. Only `Waker` writes it. @internal */
  declare armed: Waker | undefined;
  /** Marks the resources that this task opens. Each task has its own, above 0. */
  declare readonly id?: number;

  /** Starts with no waker armed. */
  constructor() {
    this.armed = undefined;
  }

  /** The clock that timers use unless they are given another. */
  abstract get clock(): Clock;

  /** Names the task in error messages. */
  abstract get name(): string;

  /** The task that the poll is for, if it is for one. */
  get task(): Context | undefined {
    return this;
  }

  /** Like `name`, but it may take longer to find a better one. */
  get description(): string {
    return this.name;
  }

  /** Whether the task has ended, so that another may take over its pending futures. */
  abstract get isFinished(): boolean;

  /** Whether the task, or one above it, is ending early by a cancel or a failure. */
  get isStopping(): boolean {
    return false;
  }

  /** Asks for one more poll. It must never poll inline, and repeated calls merge into one. */
  abstract wake(): void;

  /** Told that a future this task was waiting on has been dropped, perhaps by someone else. */
  futureDropped(): void {}

  /** Offered a failure that came too late for its wait. Gives true if the task will report it. */
  takeLateError(_error: unknown): boolean {
    return false;
  }

  /** Whether any waker could still wake this task. */
  get hasWakers(): boolean {
    return this.armed !== undefined;
  }

  /** The reason of every armed waker, oldest first. */
  get waitReasons(): string[] {
    const reasons: string[] = [];
    for (let waker = this.armed; waker !== undefined; waker = waker.older) {
      reasons.push(`${waker.reason}`);
    }
    return reasons.reverse();
  }

  /** The second of the system clock in which it began its present wait, if it has one. */
  get waitingSince(): number | undefined {
    return this.armed?.since;
  }

  /** Calls `fn` for a generator of this task, or gives a task for `yield*` that does. */
  call<A>(fn: (argument: A) => unknown, argument: A): unknown {
    return ambient.callAsTask === undefined ? fn(argument) : ambient.callAsTask(fn, argument);
  }

  /** Dates the present wait. An executor calls it when the task suspends. */
  protected markWaiting(): void {
    if (this.armed !== undefined) this.armed.since = pace.second;
  }

  /** Empties every waker that holds this task. An executor calls it when the task ends. */
  protected clearWakers(): void {
    while (this.armed !== undefined) this.armed.clear();
  }
}
