import { soon } from "./driver/host-turn.ts";
import { onUnreachable } from "./exit.ts";
import type { Future } from "./future.ts";
import { Queue } from "./queue.ts";

// Nearly every future is polled before the next is made, so one that is alone is only noted, and
// reported at the exit. Any others that are still unused at the host's next turn are watched.

/** Code that gives the host no turn must not pile them up. */
const MAX_OTHERS = 1024;

let hasLoneFuture = false;
let loneName = "";
const others = new Queue<Future<unknown>>();
const otherNames = new Queue<string>();
let isWatchQueued = false;
/** A mistake in a loop is reported once. */
const reported = new Set<string>();

/**
 * Prints an error if the lazy `future` is never polled or dropped, which is known once it has been
 * collected or the process exits. `name` starts the message. Gives `future` back.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { map, requireWait, sleep } from "@pendant/futures";
 *
 * const sent: string[] = [];
 * function send(command: string) {
 *   return requireWait(map(sleep(1), () => sent.push(command)), "A modem's send");
 * }
 *
 * await send("AT"); // Without the `await`, this would be reported.
 * assert.deepEqual(sent, ["AT"]);
 * ```
 */
export function requireWait<F extends Future<unknown>>(future: F, name: string): F {
  if (hasLoneFuture) addOther(future, name);
  else {
    hasLoneFuture = true;
    if (name !== loneName) setLoneName(name);
    future.onFirstUse(onLoneUsed);
  }
  return future;
}

function onLoneUsed(): void {
  hasLoneFuture = false;
}

function setLoneName(name: string): void {
  if (loneName === "") onUnreachable(others, onExit);
  loneName = name;
}

function onExit(): void {
  if (hasLoneFuture) report(loneName);
  for (let i = 0; i < others.size; i++) if (others.at(i).isUnused) report(otherNames.at(i));
}

function addOther(future: Future<unknown>, name: string): void {
  // An `await` polls a microtask late, so tasks that take turns come here with every send.
  while (others.size >= MAX_OTHERS || others.size > 0 && !others.at(0).isUnused) watchOldest();
  others.push(future);
  otherNames.push(name);
  if (!isWatchQueued) soon(watchAll);
  isWatchQueued = true;
}

function watchAll(): void {
  isWatchQueued = false;
  while (others.size > 0) watchOldest();
}

function watchOldest(): void {
  const future = others.shift();
  const name = otherNames.shift();
  if (future.isUnused) future.onFirstUse(onUnreachable(future, report.bind(undefined, name)));
}

function report(name: string): void {
  if (reported.has(name)) return;
  reported.add(name);
  console.error(
    `${name} was never waited for, so nothing was sent. Put \`await\` or \`yield*\` before it; ` +
      "where you cannot wait, use a channel's trySend.",
  );
}
