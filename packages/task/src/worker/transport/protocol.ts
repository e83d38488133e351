import type { Result } from "@pendant/futures";

/** The global symbol under which a worker finds `serve`. */
export const SERVE_KEY = "pendant.worker.serve";

/** What a worker is started with. */
export interface WorkerData {
  readonly id: number;
  readonly module: string;
  readonly slots: SharedArrayBuffer;
  readonly outbox: SharedArrayBuffer;
}

/** The message, either way, that says only "look at the shared memory". */
export const WAKE = 0;

/** A function's name and then its arguments; or nothing, if the job has been abandoned. */
export type Request = readonly unknown[];

/** From a worker: a result that is not in its slot, or the error that is about to end it. */
export type Reply = Result<unknown> & { readonly isFatal?: boolean };

/** The key of the exit code, in the last message of a worker that exits. */
export const EXIT_CODE = "pendant.exitCode";
