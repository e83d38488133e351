import { ambient } from "@pendant/futures/driver";
import type { AsyncTask } from "./async-task.ts";
import { type ContextSlot, newContextSlot } from "./context-slot.ts";

let slot: ContextSlot<AsyncTask> | null | undefined;
/** Until a function has given a promise, the slot is turned off again after each run of calls. */
let hasHadPromise = false;

/** Whether this host can tell which async function an `await` is part of. */
export function hasAsyncContext(): boolean {
  if (slot === undefined) slot = newContextSlot() ?? null;
  return slot !== null;
}

/** The async task that the running code is part of. One that has ended does not count. */
export function currentAsyncTask(): AsyncTask | undefined {
  if (ambient.findAwaitOwner === undefined) return undefined;
  const task = slot!.getStore();
  return task === undefined || task.hasEnded ? undefined : task;
}

/** Calls `fn` as part of `task`, and with it all that `fn` goes on to await. Keeps its promise. */
export function callAs<R>(task: AsyncTask, fn: () => R): R {
  if (ambient.findAwaitOwner === undefined) {
    if (!hasAsyncContext()) return fn();
    ambient.findAwaitOwner = currentAsyncTask;
    void Promise.resolve().then(turnOffIfUnused);
  }
  const { cx, fuel } = ambient;
  ambient.cx = undefined;
  ambient.fuel = 0;
  try {
    const result = slot!.run(task, fn);
    if (isPromise(result)) {
      task.promise = result;
      hasHadPromise = true;
    }
    return result;
  } finally {
    ambient.cx = cx;
    ambient.fuel = fuel;
  }
}

/** On Node 22 a slot that is on slows every promise, and switching it takes microseconds. */
function turnOffIfUnused(): void {
  if (hasHadPromise) return;
  slot!.disable();
  ambient.findAwaitOwner = undefined;
}

/** Calls `fn` outside any async task, but in the rest of the caller's async context. */
export function outsideAsyncTask<R>(fn: () => R): R {
  return currentAsyncTask() === undefined ? fn() : slot!.run(undefined, fn);
}

/** Whether `value` is a promise or the like, and not a future or a task, which are iterable. */
export function isPromise(value: unknown): value is PromiseLike<unknown> {
  if (value instanceof Promise) return true;
  return typeof value === "object" && typeof (value as PromiseLike<unknown>)?.then === "function" &&
    !(Symbol.iterator in value!);
}
