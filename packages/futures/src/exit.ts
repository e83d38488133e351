interface Host {
  on(event: "exit", listener: () => void): unknown;
}

/** Browsers have none. */
const host = (globalThis as { process?: Host }).process;

const callbacks = new Set<() => void>();
const holders = new FinalizationRegistry<() => void>((callback) => callback());
let isListening = false;

/** What `main` waits for before it exits. */
export const exitFlushes: Set<() => unknown> = new Set();

/**
 * Calls back once, when `holder` is collected or the process exits: the last chance to report
 * what nobody took from it. `callback` must not refer to `holder`. Gives the function that calls
 * this off.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { onUnreachable } from "@pendant/futures";
 *
 * function beginBatch(warn: (text: string) => void): { commit(): void } {
 *   const batch = { commit: () => {} };
 *   batch.commit = onUnreachable(batch, warn.bind(undefined, "A batch was never committed."));
 *   return batch;
 * }
 *
 * const warnings: string[] = [];
 * beginBatch((text) => warnings.push(text)); // Its commit is forgotten.
 * process.on("exit", () => assert.deepEqual(warnings, ["A batch was never committed."]));
 * ```
 */
export function onUnreachable(holder: object, callback: () => void): () => void {
  const entry = watchHolder(callback);
  holders.register(holder, entry.fire, entry.fire);
  return entry.cancel;
}

/** Apart from `onUnreachable`, so that these closures cannot keep the holder alive. */
function watchHolder(callback: () => void): { fire(): void; cancel(): boolean } {
  const cancel = (): boolean => (holders.unregister(fire), callbacks.delete(fire));
  const fire = (): void => void (cancel() && callback());
  callbacks.add(fire);
  if (!isListening) host?.on("exit", () => callbacks.forEach((each) => each()));
  isListening = true;
  return { fire, cancel };
}

/**
 * Has `main` call `flush`, and wait for its promise, before it exits on a signal or a stray error,
 * or throws its task's failure. Gives the function that calls this off.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { failed, flushBeforeExit } from "@pendant/futures";
 * import { main } from "@pendant/task";
 *
 * const unsaved = ["21.5", "21.6"];
 * const saved: string[] = [];
 * flushBeforeExit(() => saved.push(...unsaved.splice(0)));
 *
 * await assert.rejects(main(failed(new Error("The sensor is gone"))));
 * assert.deepEqual(saved, ["21.5", "21.6"]);
 * ```
 */
export function flushBeforeExit(flush: () => unknown): () => void {
  exitFlushes.add(flush);
  return () => void exitFlushes.delete(flush);
}
