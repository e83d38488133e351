import { runningNode } from "./runtime/node.ts";
import { ownName } from "./runtime/tree.ts";

const MAX_FRAMES = 100;

/** The names of the running task and of each named task that encloses it: 100 at most. */
export function taskStack(): string[] {
  const names: string[] = [];
  for (let task = runningNode(); task && names.length < MAX_FRAMES; task = task.parent) {
    const name = ownName(task);
    if (name !== "") names.push(name);
  }
  return names;
}
