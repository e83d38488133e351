import type { Context } from "./context.ts";

/** What `pend` gives while an operation is unfinished. */
export const PENDING: unique symbol = Symbol("PENDING");

/** The result of one poll: the value itself, or {@link PENDING}. */
export type Poll<T> = T | typeof PENDING;

/** The least an operation must offer to be polled. `boxed` makes one a full `Future`. */
export interface Pollable<T> {
  /** Advances as far as it can. Before giving `PENDING` it must store a waker from `cx`. */
  pend(cx: Context): Poll<T>;
  /** Abandons the operation. Called at most once, and never after `pend` gave a value. */
  drop?(): void;
}

/** The value that a future or pollable of type `F` gives. */
export type ValueOf<F> = F extends Pollable<infer T> ? Exclude<T, typeof PENDING> : never;

/** The same as `value === PENDING`, which V8 makes a call once it has met values of many types. */
export function isPending(value: unknown): value is typeof PENDING {
  return typeof value === "symbol" && value === PENDING;
}
