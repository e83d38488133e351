import { PENDING } from "@pendant/futures";
import type { Task } from "../task.ts";

/**
 * Work for `spawn` that calls `release` however it ends, even if it is cancelled before its first
 * step, when a `finally` of its own would not run.
 */
export function withRelease(work: () => Task<void>, release: () => void): Task<void> {
  const task = guard(work, release);
  task[Symbol.iterator]().next();
  return task;
}

function* guard(work: () => Task<void>, release: () => void): Task<void> {
  try {
    // It is run this far at once, so that dropping it passes through the `finally`.
    yield PENDING;
    yield* work();
  } finally {
    release();
  }
}
