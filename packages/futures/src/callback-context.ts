import { Context } from "./context.ts";
import { runningTask } from "./driver/ambient.ts";
import type { Clock } from "./time/clock.ts";
import { systemClock } from "./time/system-clock.ts";

/**
 * Polls futures for something that is not a task, and calls back when one wakes it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { CallbackContext, PENDING, runInBackground, ValueProvider } from "@pendant/futures";
 *
 * const replies = new ValueProvider<string>();
 * const reply = replies.get();
 * const { promise, resolve } = Promise.withResolvers<string>();
 *
 * // No task owns this wait, so no task's cancel can withdraw it.
 * const cx = new CallbackContext("the modem driver", () => runInBackground(poll));
 * function poll(): void {
 *   const value = reply.pend(cx);
 *   if (value !== PENDING) resolve(value);
 * }
 *
 * poll();
 * replies.resolve("OK");
 * assert.equal(await promise, "OK");
 * ```
 */
export class CallbackContext extends Context {
  /** What dumps and errors call it. */
  declare readonly name: string;
  /** Always false: it lasts as long as its holder. */
  declare readonly isFinished: boolean;
  /** The clock of its timers. By default, that of whichever task is running. */
  declare fixedClock: Clock | undefined;
  declare private readonly onWake: (() => void) | undefined;

  /** `onWake` must not poll or run a task: it may only arrange for that. */
  constructor(name: string, onWake?: () => void) {
    super();
    this.name = name;
    this.isFinished = false;
    this.fixedClock = undefined;
    this.onWake = onWake;
  }

  override get clock(): Clock {
    return this.fixedClock ?? runningTask()?.clock ?? systemClock;
  }

  override wake(): void {
    this.onWake?.();
  }

  /** Forgets every wake that it was waiting for. */
  override clearWakers(): void {
    super.clearWakers();
  }
}
