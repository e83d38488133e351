import { checkOptions } from "@pendant/futures";
import { pace, soon } from "@pendant/futures/driver";
import { dump } from "./dump.ts";
import { CancelledError, DeadlockError } from "./errors.ts";
import { RUN_OPTIONS, type RunOptions, startTree } from "./runtime/root.ts";
import { shutdown } from "./shutdown.ts";
import type { Work } from "./task.ts";

/** After a cancel the exit flushes again, so a stalled writer must not be waited for twice. */
const FIRST_FLUSH_MS = 500;

/**
 * Runs a program's top task, and gives its value or throws its failure.
 *
 * SIGINT, SIGTERM, SIGHUP and a stray exception or rejection cancel it, and then every tree from
 * `run`. After their cleanup it throws `CancelledError`, so that a `finally` or `await using`
 * around it runs. If you catch that error, the end waits until nothing is left to do, for one grace
 * period at most.
 *
 * The process then ends by that signal, or with the code 1 after a stray error or failed cleanup.
 * An exit code that the program has set stands. On Windows, and as the first process of a
 * container, a signal cannot end the process, which exits with 128 plus the signal's number.
 *
 * A second signal ends the process at once, unless it is a hangup, or repeats the first within 100
 * ms as it does under `npm run`. A program that listens for SIGHUP or for stray errors itself keeps
 * them. `nohup` works on Bun, and on Deno with `--allow-all`; elsewhere add `process.on("SIGHUP",
 * () => {})`.
 *
 * If nothing is left that could wake the program, it is cancelled and `DeadlockError` says which
 * task waited for what. Deno cannot tell that under a top-level `await`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { main, scope, sleep } from "@pendant/task";
 *
 * let isHeating = false;
 * await main(scope(async (s) => {
 *   isHeating = true;
 *   s.defer(() => isHeating = false); // This runs on Ctrl-C too.
 *   await sleep(10);
 * }));
 * assert.equal(isHeating, false);
 * ```
 */
export async function main<T>(work: Work<T>, options?: RunOptions): Promise<T> {
  checkOptions(options, RUN_OPTIONS, "main");
  const { promise: ended, resolve } = Promise.withResolvers<void>();
  const root = startTree<T>(work, { name: "main", ...options }, {
    isMain: true,
    closed: () => resolve(),
  });
  const reportDeadlock = (): void => {
    const message = `Every task is waiting, and nothing is left to wake one:\n${dump()}`;
    // The host stays for a timer, but not for the microtasks of the cleanup alone.
    setTimeout(() => root.isFinished || root.fail(new DeadlockError(message)));
  };

  process.on("beforeExit", reportDeadlock);
  shutdown.add(root);
  await ended;
  process.off("beforeExit", reportDeadlock);
  // The waits that it has withdrawn are printed, if nobody handles them, in the host's next turn.
  // They may be in line for that turn, so this queues up behind them.
  if (pace.isBlocked) await new Promise<void>((admitted) => pace.afterHostTurn(admitted));
  // A timer alone may fire first: on Deno and Bun, straight after the immediate that set it.
  await new Promise<void>((turned) => soon(() => setTimeout(turned, 1)));
  await shutdown.stopOtherTrees();
  // Whatever takes the error may well end the process.
  if (!root.hasValue) await shutdown.flush(root.failures ? root.env.grace : FIRST_FLUSH_MS);
  if (!shutdown.remove(root)) return root.check() as T;
  if (root.failures !== undefined) shutdown.report(root.error);
  const cancelled = new CancelledError(root.name, { cause: root.cancellation?.cause });
  throw shutdown.exitAfter(cancelled, root.env.grace);
}
