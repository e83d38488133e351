import type { Result } from "@pendant/futures";
import { type Task, toTask, type Work } from "../task.ts";

/** Gives the outcome of `work` as a value instead of throwing. It never captures the caller's cancel. */
export function* attempt<T>(work: Work<T>): Task<Result<T>> {
  try {
    return { ok: true, value: yield* toTask(work) };
  } catch (error) {
    return { ok: false, error };
  }
}
