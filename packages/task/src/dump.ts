import { systemClock } from "@pendant/futures";
import { AsyncTask } from "./runtime/async-task.ts";
import { CLEANUP, type Fiber, runningFiber } from "./runtime/fiber.ts";
import type { Group } from "./runtime/group.ts";
import {
  childrenOf,
  guessName,
  innerOf,
  liveRoots,
  ownName,
  waitReasonsOf,
} from "./runtime/inspect.ts";

/** One live task. */
export interface TaskInfo {
  /** The name it was given, or that of its function. Failing that, its line or its text. */
  readonly name: string;
  /** `ready` means woken and waiting for its executor. */
  readonly state: "running" | "ready" | "waiting";
  /** Whether it has been cancelled and has yet to finish its cleanup. */
  readonly isCancelled: boolean;
  /** The reason of each of its wakers. Empty if it waits only for its children. */
  readonly waitingFor: readonly string[];
  /** For how many whole seconds it has waited, or up to two more. Absent if 0, or on simulated time. */
  readonly waitedSeconds?: number;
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
  const roots: Group[] = [];
  for (let entry = liveRoots.first; entry !== undefined; entry = entry.next) roots.push(entry.data);
  return dumpOf(roots);
}

/** Takes a snapshot of the tasks in `roots`. */
export function dumpOf(roots: Iterable<Group>): TaskDump {
  const running = runningFiber();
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
      const body = innerOf(group);
      for (const child of childrenOf(group)) {
        if (child !== body) undescribed.push([child, children]);
      }
      if (body === undefined) break;
      if (ownName(body) !== "" || body.role === CLEANUP) {
        undescribed.push([body, children]);
        break;
      }
      fiber = body;
    }
    const waited = waitedSeconds(fiber);
    siblings.push({
      name: ownName(top) || (top.role === CLEANUP ? "cleanup" : guessName(top) || "unnamed"),
      state: fiber.isRunning || fiber === running
        ? "running"
        : fiber.isQueued
        ? "ready"
        : "waiting",
      isCancelled: top.isCancelRequested,
      waitingFor: fiber === running ? [] : waitReasonsOf(fiber),
      ...waited > 0 && { waitedSeconds: waited },
      children,
    });
  }
  return { tasks, toString: () => tasks.flatMap((task) => lines(task, "")).join("\n") };
}

function waitedSeconds(fiber: Fiber): number {
  const supervisor = fiber.nested?.supervisor;
  const since = (supervisor instanceof AsyncTask ? supervisor.waits()[0] : fiber)?.waitingSince;
  if (since === undefined || fiber.clock !== systemClock) return 0;
  // Rounded down, so that a wait which has only crossed a second is not said to have lasted one.
  return Math.floor(systemClock.now() / 1000) - since - 1;
}

function lines(task: TaskInfo, indent: string): string[] {
  const wait = task.waitingFor.join(" or ") || "its children";
  const age = task.waitedSeconds ? `, since ${task.waitedSeconds} s ago` : "";
  const doing = task.state === "waiting" ? `waiting for ${wait}${age}` : task.state;
  return [
    `${indent}${task.name}: ${task.isCancelled ? "cancelled, " : ""}${doing}`,
    ...task.children.flatMap((child) => lines(child, `${indent}  `)),
  ];
}
