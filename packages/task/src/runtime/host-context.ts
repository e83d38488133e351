// The records that Deno and Node build `AsyncLocalStorage` on. Neither is a public API, so
// `context-slot.ts` uses one only after seeing it work beside that.
import type { AsyncLocalStorage, AsyncResource } from "node:async_hooks";

declare const Deno: { readonly internal: symbol };

/** A host's async context, in which one value is kept. */
export interface HostContext<T, Record = unknown> {
  get(): Record | undefined;
  set(record: Record | undefined): void;
  valueIn(record: Record | undefined): T | undefined;
  /** A record with `value`, and all else that the present one, `outer`, holds. */
  withValue(outer: Record | undefined, value: T | undefined): Record;
}

/** A record of Deno's with no stores in it, which need not be copied. */
class LoneKey<T> {
  declare readonly pendantTask: T;

  constructor(value: T) {
    this.pendantTask = value;
  }
}

/** Deno's `run` makes an entry in a `WeakMap`, which costs twice the rest of an async task. */
export function denoContext<T>(): HostContext<T, { readonly pendantTask?: T }> {
  const { getAsyncContext, setAsyncContext } = Reflect.get(Deno, Deno.internal).core;
  return {
    get: getAsyncContext,
    set: setAsyncContext,
    valueIn: (record) => record?.pendantTask,
    withValue: (outer, value) =>
      outer === undefined || outer instanceof LoneKey
        ? new LoneKey(value)
        : { ...outer, pendantTask: value },
  };
}

/** A record of Node's: a map from each storage to its store. */
interface Frame<T> {
  get(storage: object): T | undefined;
}

interface FrameClass<T> {
  /** Copies the present frame, and sets one store. */
  new (storage: object, value: T | undefined): Frame<T>;
  current(): Frame<T> | undefined;
  set(frame: Frame<T> | undefined): void;
}

/** Stands in for a frame that has one entry. These are all the methods that Node calls on one. */
class LoneFrame<T> implements Frame<T> {
  declare private readonly storage: object;
  declare private readonly value: T | undefined;

  constructor(storage: object, value: T | undefined) {
    this.storage = storage;
    this.value = value;
  }

  has(storage: object): boolean {
    return storage === this.storage;
  }

  get(storage: object): T | undefined {
    return storage === this.storage ? this.value : undefined;
  }

  disable(): void {}

  [Symbol.iterator](): Iterator<unknown> {
    return [[this.storage, this.value]].values();
  }
}

/** Node's `run` copies a `Map`, which is a third of an async task. Node 22 and Bun give nothing. */
export function nodeContext<T>(
  storage: AsyncLocalStorage<unknown>,
  Resource: typeof AsyncResource,
): HostContext<T, Frame<T>> | undefined {
  const make = (): AsyncResource => new Resource("PendantTask");
  // Outside a resource's scope, `run` would leave its caller with a frame that must be copied.
  const resource = make().runInAsyncScope(() => storage.run({}, make));
  const key = Object.getOwnPropertySymbols(resource).find((s) => s.description === "context_frame");
  const Frame: FrameClass<T> | undefined = key && Reflect.get(resource, key)?.constructor;
  if (Frame === undefined) return undefined;
  return {
    get: Frame.current,
    set: Frame.set,
    valueIn: (frame) => frame?.get(storage),
    withValue: (outer, value) =>
      outer === undefined || outer instanceof LoneFrame
        ? new LoneFrame(storage, value)
        : new Frame(storage, value),
  };
}
