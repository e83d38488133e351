import process from "node:process";
import { parentPort } from "node:worker_threads";
import { CancelledError, WithdrawnError } from "../../errors.ts";
import { wrapThrown } from "../transport/message.ts";
import { Outbox } from "../transport/outbox.ts";
import { EXIT_CODE, SERVE_KEY, type WorkerData } from "../transport/protocol.ts";
import { type Jobs, Server } from "./server.ts";

/** Runs the pool's jobs on this thread, or tells the pool why their module did not load. */
function serve(data: WorkerData, loading: Promise<Jobs>): void {
  // What the runtimes themselves pass on of an uncaught error differs, and can lack the stack.
  process.on("uncaughtException", (error) => {
    if (process.listenerCount("uncaughtException") === 1) exitWith(error);
  });
  process.on("unhandledRejection", (error) => {
    // A cancel also reaches helpers that nobody awaits. A crash would fail whichever job came next.
    if (error instanceof WithdrawnError) console.error(error);
    else if (
      process.listenerCount("unhandledRejection") === 1 && !(error instanceof CancelledError)
    ) {
      (process as NodeJS.EventEmitter).emit("uncaughtException", error, "unhandledRejection");
    }
  });
  process.on("exit", (code) => {
    // Deno spins for ever in the exit of a worker that is terminated, so only one side ends it.
    if (!new Outbox(data.outbox).claimEnd()) throw new Error("This worker has been terminated.");
    parentPort!.postMessage({ [EXIT_CODE]: code });
  });
  // Deno never frees a worker that exits in the turn in which its module finished loading.
  loading.then(
    (jobs) => setImmediate(() => new Server(data, jobs, parentPort!).start()),
    failToLoad,
  );
}

/** Bun 1.2 rejects a failed import with an object that is no error, and that cannot be cloned. */
function failToLoad(error: unknown): void {
  const { message } = Object(error);
  exitWith(error instanceof Error || typeof message !== "string" ? error : new Error(message));
}

let isExiting = false;

/** Deno runs the rest of the turn after an exit, and would spin in a second one. */
function exitWith(error: unknown): void {
  if (isExiting) return;
  isExiting = true;
  parentPort!.postMessage(wrapThrown(error, true));
  process.exit(1);
}

Reflect.set(globalThis, Symbol.for(SERVE_KEY), serve);
