import type { Context } from "./context.ts";
import { UsageError } from "./errors.ts";

/** What a task waits for: a text, or something that gives one when a dump asks. */
export type Reason = string | { toString(): string };

/**
 * A slot that holds at most one task, and wakes it once. Waking never polls inline, and several
 * wakes before a poll merge into one. A task's wakers are emptied when it ends.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { boxed, PENDING, Waker } from "@pendant/futures";
 *
 * const waker = new Waker();
 * let reply: string | undefined;
 * setTimeout(() => {
 *   reply = "OK";
 *   waker.wake();
 * });
 *
 * const nextReply = boxed({
 *   pend(cx) {
 *     if (reply !== undefined) return reply;
 *     waker.store(cx, "the modem's reply");
 *     return PENDING;
 *   },
 *   drop: () => waker.clear(),
 * });
 * assert.equal(await nextReply, "OK");
 * ```
 */
export class Waker {
  /** What the stored task is waiting for, as `dump()` and deadlock reports show it. */
  declare reason: Reason;
  /** Its task's `waitingSince`. @internal */
  declare since: number;
  /** The next waker armed for the same task. @internal */
  declare older: Waker | undefined;
  declare private newer: Waker | undefined;
  declare private task: Context | undefined;

  /** Makes an empty slot. */
  constructor() {
    this.reason = "";
    this.since = 0;
    this.older = undefined;
    this.newer = undefined;
    this.task = undefined;
  }

  /** Whether `wake` would do nothing. */
  get isEmpty(): boolean {
    return this.task === undefined;
  }

  /**
   * Stores the polling task, or refreshes the reason if it is stored already.
   * @throws {UsageError} if the slot holds another task.
   */
  store(cx: Context, reason: Reason): void {
    if (!this.tryStore(cx, reason)) throw this.occupied(cx);
  }

  /** Like `store`, but gives false and changes nothing if the slot holds another task. */
  tryStore(cx: Context, reason: Reason): boolean {
    const task = this.task;
    if (task === undefined) {
      this.task = cx;
      const older = cx.armed;
      if (older !== undefined) {
        this.older = older;
        older.newer = this;
      }
      cx.armed = this;
    } else if (task !== cx) return false;
    this.reason = reason;
    return true;
  }

  /**
   * Lets `target` wake this waker's task too.
   * @throws {UsageError} if `target` holds another task.
   */
  cloneInto(target: Waker, reason: Reason = this.reason): void {
    if (!this.tryCloneInto(target, reason)) throw target.occupied(this.task);
  }

  /** Like `cloneInto`, but gives false and changes nothing if `target` holds another task. */
  tryCloneInto(target: Waker, reason: Reason = this.reason): boolean {
    if (target.task === this.task) return true;
    return this.task !== undefined && target.tryStore(this.task, reason);
  }

  /** Asks for the stored task to be polled again, and empties the slot. */
  wake(): void {
    const task = this.task;
    if (task === undefined) return;
    this.unlink(task);
    task.wake();
  }

  /** Empties the slot without waking. */
  clear(): void {
    if (this.task !== undefined) this.unlink(this.task);
  }

  private unlink(task: Context): void {
    const { older, newer } = this;
    this.task = undefined;
    if (newer === undefined) task.armed = older;
    else {
      newer.older = older;
      this.newer = undefined;
    }
    if (older !== undefined) {
      older.newer = newer;
      this.older = undefined;
    }
  }

  private occupied(newcomer: Context | undefined): UsageError {
    return new UsageError(
      `A waker holds one task: "${this.task?.name}" waits on it for ${this.reason}, so it cannot ` +
        `take ${newcomer ? `"${newcomer.name}"` : "an empty waker"}. Give each waiter its own ` +
        "FutureCore in a FutureList, or use tryStore.",
    );
  }
}
