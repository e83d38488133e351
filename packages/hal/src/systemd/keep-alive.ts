import process from "node:process";
import { interval, never, ready, UsageError } from "@pendant/futures";
import {
  attempt,
  type AwaitableTask,
  call,
  named,
  type Task,
  type TaskOrPromise,
} from "@pendant/task";
import { show } from "../arguments.ts";
import { notify } from "./notify.ts";
import { readVariable } from "./variables.ts";

/** With three, one check can fail and the next is still in time. */
const FEEDS_PER_TIMEOUT = 3;

/** Says whether the program is doing its job. It fails by giving false, or by throwing. */
export type HealthCheck = () => boolean | void | TaskOrPromise<boolean | void>;

/**
 * Feeds the unit's watchdog until it is cancelled: at once, and then three times in each
 * `WatchdogSec`. Each feed waits for `check`, and is left out if that fails. So systemd steps in
 * when the check keeps failing or hangs, or the event loop is stuck. An error from the check or
 * from `notify` is printed, and the task goes on.
 *
 * Where no watchdog is set, or `WATCHDOG_PID` names another process, it only waits for its cancel.
 * It then never calls `check`, and does not keep the process alive. It reads the timeout once, and
 * does not follow a later `notify("WATCHDOG_USEC=…")`.
 *
 * Cancel safety: that of `check`. Start it with `s.service`, so that it outlasts the cleanup of
 * the scope's children.
 * @throws {UsageError} if `check` is not a function, or `WATCHDOG_USEC` is not a time.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { keepAlive } from "@pendant/hal/systemd";
 * import { scope, sleep } from "@pendant/task";
 * const readings = await scope(async (s) => {
 *   let count = 0, lastAt = performance.now();
 *   s.service(keepAlive(() => performance.now() - lastAt < 10_000));
 *   for (; count < 3; count++, lastAt = performance.now()) await sleep(1);
 *   return count;
 * });
 * assert.equal(readings, 3);
 * ```
 */
export function keepAlive(check: HealthCheck = () => true): AwaitableTask<never> {
  if (typeof check !== "function") {
    throw new UsageError(
      `keepAlive takes a function to call before each feed, not ${show(check)}.`,
    );
  }
  return named("keepAlive", function* (): Task<never> {
    const timeout = watchdogTimeout();
    if (timeout === undefined) return yield* never();
    for (const feeds = interval(timeout / FEEDS_PER_TIMEOUT);; yield* feeds.tick()) {
      const fed = yield* attempt(feed(check));
      if (!fed.ok) console.error("keepAlive did not feed systemd's watchdog:", fed.error);
    }
  });
}

function* feed(check: HealthCheck): Task<void> {
  const verdict = yield* call(() => {
    const result = check();
    return typeof result === "object" && result !== null ? result : ready(result);
  });
  if (verdict === undefined || verdict) yield* notify("WATCHDOG=1");
}

/** In milliseconds, if systemd watches this process: the rules of `sd_watchdog_enabled`. */
function watchdogTimeout(): number | undefined {
  const [micros, pid] = [readVariable("WATCHDOG_USEC"), readVariable("WATCHDOG_PID")];
  if (micros === "" || (pid !== "" && Number(pid) !== process.pid)) return undefined;
  if (/^[1-9]\d*$/.test(micros)) return Number(micros) / 1000;
  throw new UsageError(
    `WATCHDOG_USEC must be a number of microseconds above 0, not ${show(micros)}. ` +
      "Leave it to systemd, and set WatchdogSec in the unit.",
  );
}
