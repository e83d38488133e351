import { systemClock } from "@pendant/futures";
import { roots, runningNode, type TaskNode } from "./runtime/node.ts";
import { childrenOf, guessName, innerOf, ownName, Role } from "./runtime/tree.ts";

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

/**
 * Takes a snapshot of every live task of this thread.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { dump, scope, sleep } from "@pendant/task";
 *
 * await scope(async (s) => {
 *   s.background(sleep(60_000), { name: "poller" });
 *   await sleep(1);
 *   assert.match(`${dump()}`, /poller: waiting for sleep/);
 * });
 * ```
 */
export function dump(): TaskDump {
  return dumpOf(childrenOf(roots));
}

/** Takes a snapshot of the tasks in `tops`. */
export function dumpOf(tops: readonly TaskNode[]): TaskDump {
  const running = runningNode();
  const tasks: TaskInfo[] = [];
  const undescribed = tops.map((top): [TaskNode, TaskInfo[]] => [top, tasks]);
  for (const [top, siblings] of undescribed) {
    // A scope that an object owns is only its children.
    const children: TaskInfo[] = top.role === Role.Owned ? siblings : [];
    // An inner task with no name is the same task, further in.
    const waitingFor: string[] = [];
    let task = top;
    for (;;) {
      const inner = innerOf(task);
      for (const child of childrenOf(task)) {
        if (child !== inner) undescribed.push([child, children]);
      }
      if (inner !== undefined && ownName(inner) !== "") undescribed.push([inner, children]);
      waitingFor.unshift(...task.waitReasons);
      if (inner === undefined || ownName(inner) !== "") break;
      task = inner;
    }
    if (top.role === Role.Owned) continue;
    const waited = waitedSeconds(task);
    siblings.push({
      name: ownName(top) || (top.role === Role.Cleanup ? "cleanup" : guessName(top) || "unnamed"),
      state: task.isRunning || task === running ? "running" : task.isQueued ? "ready" : "waiting",
      isCancelled: top.isCancelled,
      waitingFor: task === running ? [] : waitingFor,
      ...waited > 0 && { waitedSeconds: waited },
      children,
    });
  }
  return { tasks, toString: () => tasks.flatMap((task) => lines(task, "")).join("\n") };
}

function waitedSeconds(task: TaskNode): number {
  const since = (task.asyncCall?.waits[0] ?? task).waitingSince;
  if (since === undefined || task.clock !== systemClock) return 0;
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
