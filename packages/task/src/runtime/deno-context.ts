// Deno's public `AsyncLocalStorage` costs 800 ns for each task and each switch. This uses the
// record beneath it, which is no public API, and so only after seeing it work beside that.
import type { AsyncLocalStorage } from "node:async_hooks";

declare const Deno: { readonly internal: symbol };

/** A host's async context, in which one value is kept. */
export interface HostContext {
  get(): unknown;
  /** Calls `fn` with `value` in the context. */
  run<A, R>(value: unknown, fn: (argument: A) => R, argument: A): R;
  /** Takes a snapshot of the whole context. It is never `undefined`. */
  capture(): unknown;
  /** Calls a method in the context of a snapshot, or in the present one if that is `undefined`. */
  resume<Self, R>(snapshot: unknown, fn: (this: Self) => R, self: Self): R;
}

/** Gives nothing on another host, or unless a user's storage and this each keep their value. */
export function denoContext(storage: AsyncLocalStorage<unknown>): HostContext | undefined {
  try {
    const { getAsyncContext: get, setAsyncContext: set } = Reflect.get(Deno, Deno.internal).core;
    const within = <A, R>(record: unknown, fn: (argument: A) => R, self: unknown, a?: A): R => {
      const outer = get();
      if (record !== undefined) set(record ?? undefined);
      try {
        return fn.call(self, a!);
      } finally {
        set(outer);
      }
    };
    const run: HostContext["run"] = (value, fn, argument) =>
      within({ ...get(), pendantTask: value }, fn, undefined, argument);
    const seen = (): string => `${get().pendantTask} ${storage.getStore()}`;
    if (run("ours", () => storage.run("theirs", seen), 0) !== "ours theirs") return;
    if (storage.run("theirs", () => run("ours", seen, 0)) !== "ours theirs") return;
    return { get: () => get()?.pendantTask, run, capture: () => get() ?? null, resume: within };
  } catch { /* This is not Deno, or its record has changed. */ }
}
