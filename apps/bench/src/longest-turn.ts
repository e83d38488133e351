import { setTimeout as delay } from "node:timers/promises";
import type { Metric } from "./row.ts";

/** The metrics of a row that gives `longestTurn`. */
export const TURN: Record<string, Metric> = { "longest turn": { unit: "ms", better: "lower" } };

/** Gives the longest time for which a 1 ms timer was kept waiting while `work` ran. */
export async function longestTurn(work: () => Promise<unknown>): Promise<Record<string, number>> {
  let [last, longest] = [performance.now(), 0];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 1);
  await work();
  // The runtime frees its handles in later turns.
  await delay(100);
  clearInterval(timer);
  return { "longest turn": longest };
}
