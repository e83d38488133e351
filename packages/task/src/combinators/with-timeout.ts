import {
  checkDelay,
  checkOptions,
  type Clock,
  type ClockOptions,
  Future,
  TimeoutError,
  Timer,
} from "@pendant/futures";
import { ambient, soon, timeoutOrThrow } from "@pendant/futures/driver";
import { resume } from "../runtime/async-context.ts";
import { Cancellation } from "../runtime/cancellation.ts";
import { combine } from "../runtime/failures.ts";
import { INLINE_FUEL, type Supervisor, TaskNode } from "../runtime/node.ts";
import { PromiseFuture } from "../runtime/promise-future.ts";
import { Phase, tasksUnder, waitReasonsUnder } from "../runtime/tree.ts";
import type { AwaitableTask, Input, NoPromise } from "../task.ts";

/** The deadline of a task. */
export class Deadline implements Supervisor {
  private readonly ms: number;
  private readonly clock: Clock | undefined;
  private timer: Timer | undefined = undefined;
  private isDeferred = false;
  /** Set once the deadline has passed. */
  private error: TimeoutError | undefined = undefined;

  constructor(ms: number, clock: Clock | undefined) {
    this.ms = checkDelay(ms, "A timeout");
    this.clock = clock;
  }

  timeLeft(node: TaskNode): number {
    const { timer, clock = node.clock } = this;
    return timer === undefined ? this.ms : timer.deadline - clock.now();
  }

  waiting(node: TaskNode): void {
    if (node.cancellation !== undefined) return;
    this.timer ??= Timer.after(this.clock ?? node.clock, this.ms);
    if (!this.timer.expired(node, "a timeout")) return;
    const lastPolls = takeReadyResults(node);
    if (node.phase !== Phase.Running) return;
    // An `await` reaches its wait some microtasks late, and must still take what is ready.
    if (this.ms <= 0 && !this.isDeferred && tasksUnder(node).some((task) => task.asyncCall)) {
      return void soon(() => (this.isDeferred = true, node.wake()));
    }
    this.error = new TimeoutError(this.ms, waitReasonsUnder(node).filter((r) => r !== "a timeout"));
    node.stop(Object.assign(new Cancellation(this.error), { lastPolls }));
  }

  closed(node: TaskNode): void {
    const { error } = this;
    this.timer?.cancel();
    if (error !== undefined && !node.hasValue && !node.isCancelled) {
      const failures = node.failures ?? [];
      const late = failures.filter((each) => !each.isCleanup).map((each) => each.error);
      const cause = late.length > 0 ? combine(late) : node.cancellation!.answer;
      // The cause may lead back to `error`, which the cancel carries, so it goes on a copy.
      const thrown = cause === undefined
        ? error
        : Object.assign(new TimeoutError(error.ms, error.waitingFor), { cause });
      const ofCleanup = failures.filter((each) => each.isCleanup);
      node.failures = [{ error: thrown, isCleanup: false }, ...ofCleanup];
    }
  }
}

/** A wait that has been woken may hold a finished result, which must win. Gives those left to other executors. */
function takeReadyResults(top: TaskNode): Set<TaskNode> {
  const lastPolls = new Set<TaskNode>();
  for (const task of tasksUnder(top)) {
    const isElsewhere = task.env.executor !== top.env.executor;
    if (task.asyncCall?.pollsDirectly || isElsewhere) {
      // What a poll opens is that task's.
      ambient.cx = task;
      task.asyncCall?.waits.forEach((w) => w.pollIfWoken());
      ambient.cx = top;
    }
    if (task === top || !task.isQueued) continue;
    if (isElsewhere) lastPolls.add(task);
    else resume(task.snapshot, () => task.step(INLINE_FUEL, false), task);
  }
  ambient.fuel = INLINE_FUEL;
  if (top.isQueued || top.nested?.isFinished) top.advanceBody();
  return lastPolls;
}

/**
 * Gives `work` `ms` milliseconds from its first wait. Past that it is cancelled and waited for,
 * and `TimeoutError` is thrown. An error that `work` throws as it stops is its `cause`, and a failure
 * of declared cleanup comes with it in an `AggregateError`.
 *
 * An error's stack goes on through this and the other combinators to their callers. On Bun it stops
 * at an awaited combinator.
 *
 * Cancel safety: a result that is ready at the deadline, or that `work` still gives while it
 * stops, is returned and never discarded.
 * @throws {UsageError} if `ms` is NaN.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { sleep, TimeoutError, withTimeout } from "@pendant/task";
 *
 * async function measure(delay: number) {
 *   await sleep(delay);
 *   return 21.5;
 * }
 * assert.equal(await withTimeout(() => measure(1), 60_000), 21.5);
 * await assert.rejects(async () => await withTimeout(() => measure(60_000), 5), TimeoutError);
 * ```
 */
export function withTimeout<T>(
  work: Input<T, NoPromise>,
  ms: number,
  options?: ClockOptions,
): AwaitableTask<T> {
  checkOptions(options, ["clock"], "withTimeout");
  const isTask = !(work instanceof Future) ||
    work instanceof PromiseFuture && work.start !== undefined;
  if (isTask) return new TaskNode(work, new Deadline(ms, options?.clock));
  // A future stops at once, so it needs no task.
  return timeoutOrThrow(work as Future<T>, ms, options);
}
