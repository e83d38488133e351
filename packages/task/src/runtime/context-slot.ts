import type { AsyncLocalStorage } from "node:async_hooks";
import { denoContext, type HostContext, nodeContext } from "./host-context.ts";

type AsyncHooks = typeof import("node:async_hooks");

/** One value in the async context: what is needed here of an `AsyncLocalStorage`. */
export interface ContextSlot<T> {
  getStore(): T | undefined;
  run<R>(value: T | undefined, fn: () => R): R;
  disable(): void;
}

/** Node's module, where there is one. Browsers have no `process`. */
export function asyncHooks(): AsyncHooks | undefined {
  return globalThis.process?.getBuiltinModule?.("node:async_hooks");
}

/** Makes the slot that this host enters fastest, if it has an async context. */
export function newContextSlot<T>(): ContextSlot<T> | undefined {
  const hooks = asyncHooks();
  if (hooks === undefined) return undefined;
  const storage = new hooks.AsyncLocalStorage<T | undefined>();
  const isDeno = "Deno" in globalThis;
  try {
    const host = isDeno ? denoContext<T>() : nodeContext<T>(storage, hooks.AsyncResource);
    if (host !== undefined && works<T>(host, storage, hooks)) return directSlot<T>(host, storage);
  } catch {
    // This version of the host is built in another way.
  }
  return isDeno ? storage : resourceSlot(storage, hooks);
}

/**
 * Node's `run` copies the context twice, and a resource's scope only once. Bun's `run` lets a task's
 * `enterWith` of another storage reach its siblings.
 */
function resourceSlot<T>(
  storage: AsyncLocalStorage<T | undefined>,
  { AsyncResource }: AsyncHooks,
): ContextSlot<T> {
  const enterAndCall = <R>(value: T | undefined, fn: () => R): R => {
    storage.enterWith(value);
    return fn();
  };
  return {
    getStore: () => storage.getStore(),
    run: (value, fn) =>
      new AsyncResource("PendantTask").runInAsyncScope(enterAndCall, undefined, value, fn) as never,
    disable: () => storage.disable(),
  };
}

/** Keeps the value in the host's own record, beside the stores. */
function directSlot<T>(
  { get, set, valueIn, withValue }: HostContext<T>,
  storage: AsyncLocalStorage<unknown>,
): ContextSlot<T> {
  return {
    getStore: () => valueIn(get()),
    run(value, fn) {
      const outer = get();
      set(withValue(outer, value));
      try {
        return fn();
      } finally {
        set(outer);
      }
    },
    disable: () => storage.disable(),
  };
}

/** Whether a direct slot and a user's storage each keep their value when the other is used. */
function works<T>(
  host: HostContext<T>,
  storage: AsyncLocalStorage<unknown>,
  hooks: AsyncHooks,
): boolean {
  const [slot, other] = [directSlot(host, storage), new hooks.AsyncLocalStorage<T | undefined>()];
  const [value, before] = [{} as T, host.get()];
  function keeps(outer: ContextSlot<T>, inner: ContextSlot<T>): boolean {
    host.set(undefined);
    return outer.run(value, () => {
      inner.disable();
      return inner.run({} as T, () => outer.getStore() === value);
    });
  }
  try {
    return keeps(other, slot) && keeps(slot, other);
  } finally {
    host.set(before);
  }
}
