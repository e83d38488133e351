// Walks a tree of tasks, and names them.
import { GraceError } from "../errors.ts";
import { findCallSite, isGenerator } from "./chain.ts";

/** Where a task is in its life. docs/architecture.md draws the transitions. */
export const Phase = { New: 0, Running: 1, Joining: 2, Ending: 3, Cleaning: 4, Closed: 5 } as const;

/** What a task is to its parent. Up to `Service` it has a handle, and from `Cleanup` it is inner. */
export const Role = {
  Unstarted: 0,
  Spawned: 1,
  Drain: 2,
  Background: 3,
  Service: 4,
  Root: 5,
  /** A `new Scope()`, which has a parent only while a task is disposing it. */
  Owned: 6,
  Cleanup: 7,
  Awaited: 8,
  /** Its parent waits for it with `yield*`. */
  Inline: 9,
  /** The function of a `fromPromise`, whose parent does not know it. */
  Unjoined: 10,
} as const;

/** What can be seen of a task. */
export interface Task<Self> {
  readonly role: number;
  readonly phase: number;
  readonly isCancelled: boolean;
  readonly supervisor: { isShield?: boolean; hasNoGrace?: boolean } | undefined;
  readonly label: string | { readonly name: string } | undefined;
  readonly parent: Self | undefined;
  readonly nested: Self | undefined;
  readonly newest: Self | undefined;
  readonly older: Self | undefined;
  readonly body: unknown;
  readonly isRunning: boolean;
  readonly waitReasons: string[];
  readonly env: { readonly grace: number };
  wake(): void;
}

/** Keeps the naming of every task in a deep tree from taking quadratic time. */
const MAX_NAME_DEPTH = 64;

/** The name that a task was given, or that of its function. Empty if it has neither. */
export function ownName({ label }: Task<unknown>): string {
  return typeof label === "string" ? label : label?.name ?? "";
}

/** A task's own name. An inner one goes by that of its parent, and a child says whose it is. */
export function nameOf<T extends Task<T>>(task: T, guess?: (task: T) => string): string {
  let prefix = "";
  let at: T | undefined = task;
  for (let depth = 0; at !== undefined && depth < MAX_NAME_DEPTH; depth++, at = at.parent) {
    const isInner = at.role >= Role.Cleanup, name = ownName(at) || (!isInner && guess?.(at));
    if (name) return prefix + name;
    if (!isInner) prefix = "child of ";
  }
  return "unnamed";
}

/** The task that carries on the work of this one, if there is just one. */
export function innerOf<T extends Task<T>>(task: T): T | undefined {
  const awaited = childrenOf(task, Role.Awaited);
  return task.nested ?? (awaited.length === 1 ? awaited[0] : undefined);
}

/** Names a task by its generator's function or line, or by the start of its function's text. */
export function guessName<T extends Task<T>>(top: T): string {
  for (let task: T | undefined = top; task !== undefined; task = innerOf(task)) {
    const { body, phase, isRunning, label } = task;
    const frame = phase === Phase.Running && !isRunning && isGenerator(body) && findCallSite(body);
    const site = (frame || "").match(/^at (?:([^<\s]+) \()?(?:.*[\\/])?(.*:\d+):\d+\)?$/);
    const text = typeof label === "function" ? `${label}`.replace(/\s+/g, " ") : "";
    const name = ownName(task) || (site?.[1] ?? site?.[2]) || text.replace(/(.{48}).+/, "$1...");
    if (name !== "") return name;
  }
  return "";
}

/** The children of a task, or those of one role, oldest first. The nested one is not among them. */
export function childrenOf<T extends Task<T>>(parent: { newest?: T }, role?: number): T[] {
  const children: T[] = [];
  for (let child = parent.newest; child !== undefined; child = child.older) {
    if (child.role === (role ?? child.role)) children.push(child);
  }
  return children.reverse();
}

/**
 * Lists `top` and the tasks under it that `accepts` lets in. Each comes after its children, newest
 * first, and then after the tasks that its body waits for.
 */
export function tasksUnder<T extends Task<T>>(top: T, accepts = (_: T): boolean => true): T[] {
  const [found, unvisited]: T[][] = [[], [top]];
  for (let task; (task = unvisited.pop()) !== undefined;) {
    const awaited: T[] = [];
    for (let child = task.newest; child !== undefined; child = child.older) {
      if (accepts(child)) (child.role === Role.Awaited ? awaited : unvisited).push(child);
    }
    for (const child of awaited) unvisited.push(child);
    if (task.nested !== undefined && accepts(task.nested)) unvisited.push(task.nested);
    found.push(task);
  }
  return found.reverse();
}

/** All that a task and those under it wait for, each reason once. */
export function waitReasonsUnder<T extends Task<T>>(top: T): string[] {
  return [...new Set(tasksUnder(top).reverse().flatMap((task) => task.waitReasons))];
}

/** Reports a task whose grace period has run out, with all that it waits for. */
export function overdue<T extends Task<T>>(task: T, stage: string, remedy?: string): GraceError {
  const name = nameOf(task, guessName);
  return new GraceError(name, stage, waitReasonsUnder(task), task.env.grace, remedy);
}
