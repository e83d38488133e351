import type { AsyncLocalStorage } from "node:async_hooks";

declare const Deno: { readonly internal: symbol };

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
  return "Deno" in globalThis ? denoSlot(storage) : resourceSlot(storage, hooks);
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

/** The record that Deno's `AsyncLocalStorage` is built on. It is not a public API. */
interface DenoCore<T> {
  getAsyncContext(): { pendantTask?: T } | undefined;
  setAsyncContext(context: object | undefined): void;
}

/** A record with no stores in it, which need not be copied. */
class LoneKey<T> {
  declare readonly pendantTask: T;

  constructor(value: T) {
    this.pendantTask = value;
  }
}

/**
 * Deno's `run` makes an entry in a `WeakMap`, which costs twice as much as the rest of an async
 * task. So this adds a key to the record, on any Deno that is seen to keep that beside the stores.
 */
function denoSlot<T>(storage: AsyncLocalStorage<T | undefined>): ContextSlot<T> {
  const { getAsyncContext, setAsyncContext }: DenoCore<T> =
    Reflect.get(Deno, Deno.internal)?.core ?? {};
  if (!getAsyncContext || !setAsyncContext) return storage;
  const slot: ContextSlot<T> = {
    getStore: () => getAsyncContext()?.pendantTask,
    run(value, fn) {
      const outer = getAsyncContext();
      const isAlone = outer === undefined || outer instanceof LoneKey;
      setAsyncContext(isAlone ? new LoneKey(value) : { ...outer, pendantTask: value });
      try {
        return fn();
      } finally {
        setAsyncContext(outer);
      }
    },
    disable(): void {},
  };
  return keeps(storage, slot) && keeps(slot, storage) ? slot : storage;
}

/** Whether entering `inner` leaves the value of `outer` as it is. */
function keeps<T>(outer: ContextSlot<T>, inner: ContextSlot<T>): boolean {
  const value = {} as T;
  try {
    return outer.run(value, () => inner.run(undefined, () => outer.getStore() === value));
  } catch {
    return false;
  }
}
