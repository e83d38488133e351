import { CLEANUP, type Fiber } from "./runtime/fiber.ts";
import type { Group } from "./runtime/group.ts";
import { childrenOf, liveRoots, ownName } from "./runtime/inspect.ts";

/** One live task. */
export interface TaskInfo {
  /** The name it was given, or that of its function. */
  readonly name: string;
  /** `ready` means woken and waiting for its executor. */
  readonly state: "running" | "ready" | "waiting";
  /** Whether it has been cancelled and has yet to finish its cleanup. */
  readonly isCancelled: boolean;
  /** The reason of each of its wakers. Empty if it waits only for its children. */
  readonly waitingFor: readonly string[];
  /** The tasks in its scopes, oldest first. */
  readonly children: readonly TaskInfo[];
}

/** A snapshot of the live tasks. As a string, it is an indented tree with one task a line. */
export interface TaskDump {
  /** The top tasks, oldest first. */
  readonly tasks: readonly TaskInfo[];
  /** The tree as text. */
  toString(): string;
}

/** Takes a snapshot of every live task of this thread. */
export function dump(): TaskDump {
  return dumpOf(liveRoots);
}

/** Takes a snapshot of the tasks in `roots`. */
export function dumpOf(roots: Iterable<Group>): TaskDump {
  const tasks: TaskInfo[] = [];
  const undescribed: [Fiber, TaskInfo[]][] = [];
  for (const root of roots) {
    if (root.body !== undefined) undescribed.push([root.body, tasks]);
    for (const child of childrenOf(root)) undescribed.push([child, tasks]);
  }
  for (const [top, siblings] of undescribed) {
    const children: TaskInfo[] = [];
    // An unnamed body is the same task, further in.
    let fiber = top;
    for (let group = fiber.nested; group !== undefined; group = fiber.nested) {
      for (const child of childrenOf(group)) undescribed.push([child, children]);
      const { body } = group;
      if (body === undefined) break;
      if (ownName(body) !== "" || body.role === CLEANUP) {
        undescribed.push([body, children]);
        break;
      }
      fiber = body;
    }
    siblings.push({
      name: ownName(top) || (top.role === CLEANUP ? "cleanup" : "unnamed"),
      state: fiber.isRunning ? "running" : fiber.isQueued ? "ready" : "waiting",
      isCancelled: top.isCancelRequested,
      waitingFor: fiber.waitReasons,
      children,
    });
  }
  return { tasks, toString: () => tasks.flatMap((task) => lines(task, "")).join("\n") };
}

function lines(task: TaskInfo, indent: string): string[] {
  const wait = task.waitingFor.join(" or ") || "its children";
  const doing = task.state === "waiting" ? `waiting for ${wait}` : task.state;
  return [
    `${indent}${task.name}: ${task.isCancelled ? "cancelled, " : ""}${doing}`,
    ...task.children.flatMap((child) => lines(child, `${indent}  `)),
  ];
}
