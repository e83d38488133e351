// Who may dispose a result that its waiter will never receive. Each of Pendant's resources is
// stamped with the task that opened it, and the stamp moves on as tasks return it. Nothing else is
// ever disposed.
import { runningTask } from "./driver/ambient.ts";
import { reportLateError } from "./late-error.ts";

/** The key under which a resource keeps its `openingStamp()`. */
export const OPENED: unique symbol = Symbol("OPENED");

/** One of Pendant's own resources. */
export type Resource = Partial<Disposable & AsyncDisposable> & { [OPENED]: number };

/** The stamp of a resource that is shared, or whose disposal is planned. */
const HELD = -1;

/** The resources inside each array or result that the library built, oldest first. */
const bundles = new WeakMap<object, readonly Resource[]>();
const NOTHING: readonly Resource[] = [];

/** Rises with each stamp, which shows whether a poll has opened anything. */
export const openings: { count: number } = { count: 0 };

/**
 * What a resource stores under `OPENED` when it is handed to its opener. Pendant disposes only
 * values that have that key, and only when nobody will receive them.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { failed, join, map, OPENED, openingStamp, ready } from "@pendant/futures";
 *
 * let isPowered = false;
 * function powerOn() {
 *   isPowered = true;
 *   return { [OPENED]: openingStamp(), [Symbol.dispose]: () => isPowered = false };
 * }
 *
 * const both = join(map(ready(), powerOn), failed(new Error("No sensor")));
 * await assert.rejects(async () => await both, /No sensor/);
 * assert.equal(isPowered, false);
 * ```
 */
export function openingStamp(): number {
  openings.count++;
  return runningTask()?.id ?? 0;
}

/**
 * Says that somebody else holds `value`, so that Pendant never disposes it. Gives it back.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { share } from "@pendant/futures";
 * import { channel, Mutex } from "@pendant/sync";
 *
 * using guard = await new Mutex().lock();
 * const { sender, receiver } = channel<Disposable>(1);
 * sender.trySend(share(guard));
 *
 * receiver.close(); // This would dispose a guard that was not shared.
 * assert(guard.isHeld);
 * ```
 */
export function share<T>(value: T): T {
  for (const resource of resourcesIn(value)) resource[OPENED] = HELD;
  return value;
}

/** Gives the stamp `to` to the resources in `value` that have the stamp `from`. */
export function passOn(value: unknown, from: number, to: number): void {
  const resources = resourcesIn(value);
  if (resources === NOTHING) return;
  for (const resource of resources) if (resource[OPENED] === from) resource[OPENED] = to;
}

/**
 * Lets `discard` find `parts` inside `container`, and gives `container` back.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { bundle, discard } from "@pendant/futures";
 * import { Mutex } from "@pendant/sync";
 *
 * const bus = new Mutex();
 * const guard = await bus.lock();
 * const session = bundle({ address: 0x48, guard }, [guard]);
 *
 * discard(session);
 * assert.equal(bus.isLocked, false);
 * ```
 */
export function bundle<const C extends object>(container: C, parts: readonly unknown[]): C {
  for (let i = 0; i < parts.length; i++) {
    if (resourcesIn(parts[i]) === NOTHING) continue;
    bundles.set(container, [...new Set(parts.flatMap(resourcesIn))]);
    break;
  }
  return container;
}

/** `bundle`, for a result with one `value`. */
export function wrap<const W extends { readonly value: unknown }>(result: W, value: unknown): W {
  const resources = resourcesIn(value);
  if (resources !== NOTHING) bundles.set(result, resources);
  return result;
}

/**
 * Disposes those of Pendant's resources in `value` that nobody holds, newest first. With an
 * `opener`, it disposes only those that have that stamp. A disposal that fails is printed, since
 * there is no caller to give it to.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { discard } from "@pendant/futures";
 * import { Mutex } from "@pendant/sync";
 *
 * const bus = new Mutex();
 * const undelivered = ["a reading", await bus.lock()];
 *
 * for (const item of undelivered) discard(item);
 * assert.equal(bus.isLocked, false);
 * ```
 */
export function discard(value: unknown, opener?: number): void {
  for (const resource of resourcesIn(value).toReversed()) {
    const stamp = resource[OPENED];
    if (stamp !== HELD && stamp === (opener ?? stamp)) {
      dispose(share(resource)).catch(reportLateError);
    }
  }
}

/** Disposes `value` if it is disposable, at once if it can be. */
export async function dispose(value: Partial<Disposable & AsyncDisposable>): Promise<void> {
  await (value[Symbol.dispose] ?? value[Symbol.asyncDispose])?.call(value);
}

/** Pendant's resources in `value`: itself, or those that the library put inside it. */
export function resourcesIn(value: unknown): readonly Resource[] {
  if (typeof value !== "object" || value === null) return NOTHING;
  return OPENED in value ? [value as Resource] : bundles.get(value) ?? NOTHING;
}
