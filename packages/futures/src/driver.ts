/**
 * What a writer of executors needs: the running task, the run queue, and a scope's part in
 * ownership and in the exit.
 * @module
 */
export {
  ambient,
  answerProbe,
  type AwaitOwner,
  currentContext,
  PROBE,
  SUSPENDED,
} from "./driver/ambient.ts";
export { MAX_HOST_DELAY_MS, soon } from "./driver/host-turn.ts";
export { pace } from "./driver/pace.ts";
export { type Runnable, RunQueue } from "./driver/run-queue.ts";
export { Awaiter } from "./awaiter.ts";
export { isCleanupWait } from "./cleanup-wait.ts";
export { exitFlushes } from "./exit.ts";
export { dispose, passOn, resourcesIn } from "./ownership.ts";
export { timeoutOrThrow } from "./time/timeout.ts";
export { thenOrPrint, WITHDRAWN } from "./then-or-print.ts";
