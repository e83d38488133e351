import type { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import { ambient } from "@pendant/futures/driver";
import type { AsyncTask } from "./async-task.ts";

/** Browsers have none, and no `process`. */
let storage: AsyncLocalStorage<AsyncTask | undefined> | null | undefined;
/** Set on Node, where `storage.run` copies the context twice, and a resource's scope only once. */
let Resource: typeof AsyncResource | undefined;
/** Until a function has given a promise, the storage is on only during the calls. */
let hasHadPromise = false;
let callDepth = 0;

/** Node's module, where there is one. */
export function asyncHooks(): typeof import("node:async_hooks") | undefined {
  return globalThis.process?.getBuiltinModule?.("node:async_hooks");
}

/** Whether this host can tell which async function an `await` is part of. */
export function hasAsyncContext(): boolean {
  if (storage === undefined) {
    const hooks = asyncHooks();
    storage = hooks === undefined ? null : new hooks.AsyncLocalStorage();
    if (!("Deno" in globalThis || "Bun" in globalThis)) Resource = hooks?.AsyncResource;
  }
  return storage !== null;
}

/** Whether any function has given a promise, as a task, in this process. */
export function hasHadAsyncTask(): boolean {
  return hasHadPromise;
}

/** Told of a promise that came from a function which was not called by `callAs`. */
export function keepAsyncContextOn(): void {
  hasHadPromise = true;
}

/** The async task that the running code is part of. One that has ended does not count. */
export function currentAsyncTask(): AsyncTask | undefined {
  if (ambient.findAwaitOwner === undefined) return undefined;
  const task = storage!.getStore();
  return task === undefined || task.hasEnded ? undefined : task;
}

/** Calls `fn` as part of `task`, and with it all that `fn` goes on to await. */
export function callAs<R>(task: AsyncTask, fn: () => R): R {
  if (!hasAsyncContext()) return fn();
  const { cx, fuel } = ambient;
  ambient.cx = undefined;
  ambient.fuel = 0;
  ambient.findAwaitOwner = currentAsyncTask;
  callDepth++;
  try {
    const result = runWith(task, fn);
    hasHadPromise ||= isPromise(result);
    return result;
  } finally {
    ambient.cx = cx;
    ambient.fuel = fuel;
    if (--callDepth === 0 && !hasHadPromise) {
      // On Node 22 a storage that is on slows every promise in the process.
      storage!.disable();
      ambient.findAwaitOwner = undefined;
    }
  }
}

/** Calls `fn` outside any async task, but in the rest of the caller's async context. */
export function outsideAsyncTask<R>(fn: () => R): R {
  return currentAsyncTask() === undefined ? fn() : runWith(undefined, fn);
}

function runWith<R>(task: AsyncTask | undefined, fn: () => R): R {
  if (Resource === undefined) return storage!.run(task, fn);
  return new Resource("PendantTask").runInAsyncScope(enterAndCall<R>, undefined, task, fn);
}

function enterAndCall<R>(task: AsyncTask | undefined, fn: () => R): R {
  storage!.enterWith(task);
  return fn();
}

/** Whether `value` is a promise or the like, and not a future or a task, which are iterable. */
export function isPromise(value: unknown): value is PromiseLike<unknown> {
  if (value instanceof Promise) return true;
  return typeof value === "object" && typeof (value as PromiseLike<unknown>)?.then === "function" &&
    !(Symbol.iterator in value!);
}
