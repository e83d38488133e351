import { runningNode } from "./runtime/node.ts";
import { ownName } from "./runtime/tree.ts";

const MAX_FRAMES = 100;

/**
 * The names of the running task and of each named task that encloses it: 100 at most.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { named, run, taskStack } from "@pendant/task";
 *
 * const names = await run(named("poller", async () => taskStack()), { name: "gateway" });
 * assert.deepEqual(names, ["poller", "gateway"]);
 * ```
 */
export function taskStack(): string[] {
  const names: string[] = [];
  for (let task = runningNode(); task && names.length < MAX_FRAMES; task = task.parent) {
    const name = ownName(task);
    if (name !== "") names.push(name);
  }
  return names;
}
