// The host's async context, which carries the call of an async function to all that it awaits.
import type { AsyncResource } from "node:async_hooks";
import { ambient, type AwaitOwner } from "@pendant/futures/driver";
import { denoContext, type HostContext } from "./deno-context.ts";

/** What the context carries. It has no task once the call has ended. */
export type Carried = AwaitOwner & { readonly task: unknown };

/** Browsers have no `process`, and no async context. */
const hooks = globalThis.process?.getBuiltinModule?.("node:async_hooks");
const storage = hooks && new hooks.AsyncLocalStorage();

/** Whether this host can tell which async function an `await` is part of. */
export const hasAsyncContext: boolean = hooks !== undefined;

const enter = <A, R>(at: unknown, fn: (a: A) => R, a: A): R => (storage!.enterWith(at), fn(a));
const newResource = (): AsyncResource | null => hooks ? new hooks.AsyncResource("Pendant") : null;

const host: HostContext = storage && denoContext(storage) || {
  get: () => storage?.getStore(),
  // Node's `run` copies the context twice, and Bun's lets a task's `enterWith` reach its siblings.
  run: (value, fn, a) => hooks ? newResource()!.runInAsyncScope(enter, 0, value, fn, a) : fn(a),
  capture: newResource,
  resume: (at, fn, self) => at ? (at as AsyncResource).runInAsyncScope(fn, self) : fn.call(self),
} as HostContext;

/** See `HostContext`. */
export const capture: HostContext["capture"] = host.capture;
/** See `HostContext`. */
export const resume: HostContext["resume"] = host.resume;

/** On Node 22 a storage that is on slows every promise, so it stays on only once it is needed. */
export const storageUse: { isNeeded: boolean } = { isNeeded: false };

/** The call that the running code is part of. One that has ended does not count. */
export function carried(): Carried | undefined {
  const call = host.get() as Carried | undefined;
  return call?.task === undefined ? undefined : call;
}

/** Calls `fn` as part of `call`, or of no task, and with it all that `fn` goes on to await. */
export function callAs<A, R>(call: Carried | undefined, fn: (argument: A) => R, argument: A): R {
  const { cx, fuel, findAwaitOwner } = ambient;
  if (findAwaitOwner === undefined) void Promise.resolve().then(turnOffIfUnused);
  ambient.findAwaitOwner = carried;
  ambient.cx = undefined;
  ambient.fuel = 0;
  try {
    return host.run(call, fn, argument);
  } finally {
    ambient.cx = cx;
    ambient.fuel = fuel;
  }
}

function turnOffIfUnused(): void {
  if (storageUse.isNeeded) return;
  storage?.disable();
  ambient.findAwaitOwner = undefined;
}

/** Calls `fn` outside any async task, but in the rest of the caller's async context. */
export function outsideAsyncTask<R>(fn: () => R): R {
  return carried() === undefined ? fn() : host.run(undefined, fn, undefined);
}
