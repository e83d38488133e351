import { map, OPENED, openingStamp, PENDING, SimulatedClock, unwrap } from "@pendant/futures";
import { ManualExecutor, never, run, scope, sleep } from "@pendant/task";
import { simulate } from "@pendant/task/testing";

/** Starts a tree that moves only when the test says so. */
export function start(work, options = {}) {
  const executor = new ManualExecutor();
  const clock = new SimulatedClock();
  const promise = run(work, { executor, clock, ...options });
  let outcome = PENDING;
  const settled = promise.then(
    (value) => outcome = { ok: true, value },
    (error) => outcome = { ok: false, error },
  );
  executor.runUntilStalled();
  return {
    executor,
    clock,
    cancel: promise.cancel,
    /** Moves time forward through every deadline on the way. */
    advance(ms) {
      const end = clock.now() + ms;
      executor.runUntilStalled();
      while (clock.nextDeadline <= end && clock.advanceToNext()) executor.runUntilStalled();
      clock.advanceTo(end);
    },
    /** Runs the tree to its end, and checks that it leaves no timer. */
    async finish() {
      while (executor.runUntilStalled() === "waiting" && clock.advanceToNext());
      if (executor.runUntilStalled() === "waiting") throw new Error("The tree never ends");
      await settled;
      if (clock.timerCount > 0) throw new Error("The tree left a timer behind");
      return unwrap(outcome);
    },
  };
}

export const complete = (work, options?) => start(work, options).finish();

export function cancelAfter(ms, work, options?) {
  const tree = start(work, options);
  tree.advance(ms);
  tree.cancel();
  return tree;
}

/** Like `cancelAfter(...).finish()`, but promises get their turns too. */
export const cancelAt = (ms, work, options?) =>
  simulate(
    scope(function* (s) {
      const task = s.spawn(work);
      s.background(map(sleep(ms), () => task.cancel()));
      return yield* task;
    }),
    options,
  );

export const CANCELLED = { name: "CancelledError" };

export function* after(ms, value?) {
  yield* sleep(ms);
  return value;
}

export function* failAfter(ms, error) {
  yield* sleep(ms);
  throw error;
}

/** Waits until cancelled, then takes `ms` to clean up and logs `name`. */
export function* parked(log, name, ms = 0) {
  try {
    yield* never();
  } finally {
    yield* sleep(ms);
    log.push(name);
  }
}

export function* failsOnCancel(error) {
  using _ = resource([], "", error);
  yield* never();
}

export function resource(log, name, error?) {
  return {
    [Symbol.dispose]() {
      log.push(name);
      if (error) throw error;
    },
  };
}

/** Stands for one of Pendant's own resources, opened by the running task. */
export const opened = (log, name) => ({ ...resource(log, name), [OPENED]: openingStamp() });

export function* openAfter(ms, log, name) {
  yield* sleep(ms);
  return opened(log, name);
}

export const hasErrors = (...expected) => (error) =>
  error instanceof AggregateError && error.errors.length === expected.length &&
  expected.every((e, i) =>
    typeof e === "string" ? error.errors[i].name === e : error.errors[i] === e
  );
