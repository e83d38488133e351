// Programs depend on when the native binding's opens and closes end, which it makes on threads.
import { setImmediate } from "node:timers/promises";

/** The closes that are under way, by path. They never reject. */
const closes = new Map<string, Promise<unknown>>();

/**
 * Ends in a later turn of the event loop. By then an async caller has added its listeners, and the
 * stream has emitted the error of a canceled write.
 */
export function inLaterTurn<T>(work: Promise<T>): Promise<T> {
  return work.finally(() => setImmediate());
}

/** Has `closesOf(path)` wait for `closing` too. */
export function noteClose(path: string, closing: Promise<void>): void {
  const all: Promise<unknown> = Promise.allSettled([closes.get(path), closing])
    .then(() => closes.get(path) === all && closes.delete(path));
  closes.set(path, all);
}

/** What an open waits for, since programs reopen a port without waiting for its close. */
export function closesOf(path: string): Promise<unknown> | undefined {
  return closes.get(path);
}
