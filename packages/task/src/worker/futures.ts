import {
  type Condition,
  type Future,
  FutureList,
  onUnreachable,
  PENDING,
  unwrap,
  waitUntil,
} from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { observers } from "../runtime/environment.ts";
import { isTermination, terminated } from "./errors.ts";
import type { Admission } from "./host/admission.ts";
import type { Call, Outcome } from "./host/call.ts";

/** `waitUntil`, during which simulated time stands still. */
export function waitForPool<T>(condition: Condition<T>): Future<T> {
  const future = waitUntil<T>({
    ...condition,
    check(_, cx) {
      const value = condition.check(_, cx);
      if (isPending(value) && cx.task !== undefined) observers.onRealWait?.(cx.task, future);
      return value;
    },
  });
  return future;
}

/** Starts `call` in a place that has been taken for it, and gives the future of its result. */
export function startCall(admission: Admission, call: Call): Future<unknown> {
  const { dispatcher } = admission;
  const waiters = new FutureList();
  let outcome: Outcome;
  let markHandled: (() => void) | undefined;
  const future = waitForPool({
    waiters,
    reason: "a worker",
    check: () => outcome === undefined ? PENDING : unwrap(outcome),
    left() {
      markHandled?.();
      if (outcome === undefined) admission.cancel(call);
      else if (!future.isComplete) dispatcher.discard(outcome);
      outcome = undefined;
    },
  });
  call.settle = (result) => {
    if (!future.isPendable) return dispatcher.discard(result);
    outcome = result;
    if (result?.ok === false && future.isUnused && !isTermination(result.error)) {
      // A closure would keep the future from being collected.
      markHandled = onUnreachable(future, admission.settings.onError.bind(undefined, result.error));
    }
    waiters.resolveAll();
  };
  dispatcher.add(call);
  dispatcher.snapshot(call);
  return future;
}

/** Waits for a place, and starts `call` in it. */
export function submitCall(admission: Admission, call: Call): Future<{ result: Future<unknown> }> {
  const waiters = new FutureList();
  let hasPlace = false;
  call.onAdmitted = () => {
    hasPlace = true;
    waiters.resolveAll();
  };
  return waitForPool({
    waiters,
    reason: "room in a worker pool",
    check() {
      if (!hasPlace && call.list === undefined) admission.enter(call);
      if (!hasPlace) return PENDING;
      if (admission.isStopping) throw terminated();
      return { result: startCall(admission, call) };
    },
    left(_, hasResult) {
      if (!hasPlace) call.unlist();
      else if (!hasResult) admission.release();
    },
  });
}
