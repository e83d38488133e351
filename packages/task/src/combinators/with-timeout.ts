import {
  checkDelay,
  checkOptions,
  type Clock,
  type ClockOptions,
  Future,
  TimeoutError,
  Timer,
} from "@pendant/futures";
import { timeoutOrThrow } from "@pendant/futures/driver";
import { combine } from "../runtime/failures.ts";
import type { Fiber } from "../runtime/fiber.ts";
import type { Group } from "../runtime/group.ts";
import { fibersUnder, waitReasonsUnder } from "../runtime/inspect.ts";
import type { AwaitableTask, Work } from "../task.ts";
import { Wrapper } from "./wrappers.ts";

/** Enough for a woken task to take its result and return it. */
const LAST_STEP_FUEL = 16;

class TimeLimit<T> extends Wrapper<T> {
  declare private readonly ms: number;
  declare private readonly clock: Clock | undefined;
  declare private timer: Timer | undefined;
  /** What the work was waiting for at the deadline, once that has passed. */
  declare private expiredAt: string[] | undefined;

  constructor(work: Work<T>, ms: number, clock: Clock | undefined) {
    super(work);
    this.ms = checkDelay(ms, "A timeout");
    this.clock = clock;
    this.timer = undefined;
    this.expiredAt = undefined;
  }

  override waiting(group: Group, parent: Fiber): void {
    this.timer ??= Timer.after(this.clock ?? parent.clock, this.ms);
    if (group.isStopping || !this.timer.expired(parent, "a timeout")) return;
    // A task that has been woken may hold a finished result, which must win.
    for (const fiber of fibersUnder(group)) {
      fiber.nested?.supervisor.pollWokenWaits();
      if (!fiber.isQueued) continue;
      if (fiber.env.queue === parent.env.queue) fiber.run(LAST_STEP_FUEL);
      else fiber.allowLastPoll();
    }
    if (!group.isClosed) {
      this.expiredAt = waitReasonsUnder(group).filter((why) => why !== "a timeout");
    }
    group.requestStop();
  }

  override closed(): void {
    this.timer?.cancel();
  }

  override failure(group: Group): unknown {
    const errors = group.errors ?? [];
    const isOwnTimeout = this.expiredAt && !(errors[0] instanceof TimeoutError);
    return combine(isOwnTimeout ? [new TimeoutError(this.ms, this.expiredAt), ...errors] : errors);
  }
}

/**
 * Gives `work` `ms` milliseconds from its first wait. Past that it is cancelled and waited for,
 * and `TimeoutError` is thrown, together with any error of its cleanup.
 *
 * Cancel safety: a result that is ready at the deadline, or that `work` still gives while it
 * stops, is returned and never discarded.
 * @throws {UsageError} if `ms` is NaN.
 */
export function withTimeout<T>(
  work: Work<T>,
  ms: number,
  options?: ClockOptions,
): AwaitableTask<T> {
  checkOptions(options, ["clock"], "withTimeout");
  if (!(work instanceof Future)) return new TimeLimit(work, ms, options?.clock);
  // A future stops at once, so it needs no scope.
  return timeoutOrThrow(work as Future<T>, ms, options);
}
