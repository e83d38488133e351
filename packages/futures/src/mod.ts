/// <reference lib="esnext.disposable" preserve="true" />
/**
 * Futures, which are single operations that can be abandoned at any moment, with the timeouts,
 * timers and providers that are built on them.
 *
 * Most programs need only a few of these names:
 *
 * - {@link timeout} limits a wait, and {@link select} and {@link join} wait for several futures.
 * - {@link sleep} and {@link interval} wait for time to pass.
 * - {@link ValueProvider} and {@link Notification} turn a callback into a future.
 *
 * The rest are mostly for writing futures and libraries of your own. For that, start with
 * {@link waitUntil} or {@link Future}.
 * @module
 */
export { boxed } from "./boxed.ts";
export { CallbackContext } from "./callback-context.ts";
export { checkChoice, checkDelay, checkInteger, checkOptions } from "./checks.ts";
export { cleanupWait } from "./cleanup-wait.ts";
export { Context } from "./context.ts";
export { runningTask } from "./driver/ambient.ts";
export { runInBackground } from "./driver/run-queue.ts";
export { cannotGiveBack, ProviderDisposedError, TimeoutError, UsageError } from "./errors.ts";
export { flushBeforeExit, onUnreachable } from "./exit.ts";
export { Future } from "./future.ts";
export { FutureCore } from "./future-core.ts";
export { FutureList } from "./future-list.ts";
export { advanceAll, FutureOrValue } from "./future-or-value.ts";
export { join } from "./join.ts";
export { reportLateError } from "./late-error.ts";
export { map } from "./map.ts";
export { never } from "./never.ts";
export { bundle, discard, OPENED, openingStamp, share } from "./ownership.ts";
export { PENDING, type Poll, type Pollable, type ValueOf } from "./poll.ts";
export {
  BroadcastValueProvider,
  OptionalBroadcastValueProvider,
} from "./providers/broadcast-value-provider.ts";
export { Notification } from "./providers/notification.ts";
export type { Provider, ProviderOptions } from "./providers/provider.ts";
export { ValueListProvider } from "./providers/value-list-provider.ts";
export { OptionalValueProvider, ValueProvider } from "./providers/value-provider.ts";
export { failed, ready } from "./ready.ts";
export { requireWait } from "./require-wait.ts";
export { type Result, unwrap } from "./result.ts";
export { type Branches, select, selectAll, type Selected } from "./select.ts";
export { CLOSED, EMPTY, iterate, type Sequence } from "./sequence.ts";
export { Clock, type ClockOptions } from "./time/clock.ts";
export { type Interval, interval, type Tick } from "./time/interval.ts";
export { now } from "./time/now.ts";
export { SimulatedClock } from "./time/simulated-clock.ts";
export { sleep, sleepUntil } from "./time/sleep.ts";
export { systemClock } from "./time/system-clock.ts";
export { timeout, timeoutOr } from "./time/timeout.ts";
export { Timer } from "./time/timer.ts";
export { type Condition, waitUntil } from "./wait-until.ts";
export { type Reason, Waker } from "./waker.ts";
