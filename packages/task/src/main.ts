import { type Result, unwrap } from "@pendant/futures";
import { dump } from "./dump.ts";
import { DeadlockError } from "./errors.ts";
import { Root, type RunOptions } from "./runtime/root.ts";
import type { Work } from "./task.ts";

const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;
type Signal = keyof typeof EXIT_CODES;

/** One Ctrl-C arrives twice under `npm run`: from the terminal, and passed on by npm. */
const ECHO_MS = 100;
/** How long output that the host has buffered may hold up the exit. */
const FLUSH_MS = 1000;

/**
 * Runs a program's top task, and gives its value or throws its failure.
 *
 * SIGINT and SIGTERM cancel it; after its cleanup the process exits with 130 or 143. A second
 * signal exits at once. If nothing is left that could wake the program, it is cancelled and
 * `DeadlockError` says which task waited for what.
 */
export async function main<T>(work: Work<T>, options?: RunOptions): Promise<T> {
  const { promise, resolve } = Promise.withResolvers<[Result<T>, boolean]>();
  const root = new Root(work, { name: "main", ...options }, (...ending) => resolve(ending));
  let first: { code: number; time: number } | undefined;

  const onSignal = (signal: Signal) => (): void => {
    const [code, time] = [EXIT_CODES[signal], performance.now()];
    if (first !== undefined && (code !== first.code || time - first.time > ECHO_MS)) {
      process.exit(code);
    }
    first ??= { code, time };
    root.requestStop();
  };
  const listeners = Object.entries({
    SIGINT: onSignal("SIGINT"),
    SIGTERM: onSignal("SIGTERM"),
    beforeExit(): void {
      const message = `Every task is waiting, and nothing is left to wake one:\n${dump()}`;
      // The host stays for a timer, but not for the microtasks of the cleanup alone.
      setTimeout(() => root.fail(new DeadlockError(message)));
    },
  });

  for (const [event, listener] of listeners) process.on(event, listener);
  const [outcome, wasCancelled] = await promise;
  if (first !== undefined && (outcome.ok || wasCancelled)) await exit(first.code);
  for (const [event, listener] of listeners) process.off(event, listener);
  return unwrap(outcome);
}

async function exit(code: number): Promise<never> {
  setTimeout(() => process.exit(code), FLUSH_MS);
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((flushed) => stream.write("", flushed));
  }
  process.exit(code);
}
