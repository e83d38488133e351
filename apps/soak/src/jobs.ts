import process from "node:process";
import { sleep, type Task } from "@pendant/task";

export function checksum(bytes: Uint8Array): number {
  return bytes.reduce((sum, byte) => Math.imul(sum, 31) + byte | 0, 0);
}

/** Ends this worker in the middle of a job, by an exit or by an error that nothing catches. */
export function* crash(shouldExit: boolean): Task<void> {
  if (shouldExit) process.exit(1);
  setTimeout(() => {
    throw new Error("A deliberate crash");
  });
  yield* sleep(Infinity);
}
