import { type Fiber, runningFiber } from "./runtime/fiber.ts";
import { ownName } from "./runtime/inspect.ts";

const MAX_FRAMES = 100;

/** The names of the running task and of each named task that encloses it: 100 at most. */
export function taskStack(): string[] {
  const names: string[] = [];
  let fiber: Fiber | undefined = runningFiber();
  for (; fiber !== undefined && names.length < MAX_FRAMES; fiber = fiber.group?.parent) {
    const name = ownName(fiber);
    if (name !== "") names.push(name);
  }
  return names;
}
