import { FutureList } from "@pendant/futures";
import { GraceError } from "../errors.ts";
import { AwaitedChild } from "./awaited-child.ts";
import { type Fiber, SERVICE } from "./fiber.ts";
import type { Group } from "./group.ts";
import { Joiners } from "./joiners.ts";

/** Keeps the naming of every task in a deep tree from taking quadratic time. */
const MAX_NAME_DEPTH = 64;
const MAX_SOURCE_LENGTH = 48;

/** The trees that have unfinished tasks. On Node, a `Set` of them costs a quarter of a `run`. */
export const liveRoots: FutureList<Group> = new FutureList();

/** Set once a signal or a stray error has begun to end the process. */
export const processState: { isExiting: boolean } = { isExiting: false };

/** The name that a fiber was given, or that of its function. Empty if it has neither. */
export function ownName({ label }: Fiber): string {
  return typeof label === "string" ? label : label?.name ?? "";
}

/** A fiber's own name. A body goes by that of the task it is part of, and a child says whose it is. */
export function nameOf(fiber: Fiber, guess?: (fiber: Fiber) => string): string {
  let prefix = "";
  let at: Fiber | undefined = fiber;
  for (let depth = 0; at !== undefined && depth < MAX_NAME_DEPTH; depth++, at = at.group?.parent) {
    const name = ownName(at) || (!isInner(at) && guess?.(at)) || "";
    if (name !== "") return prefix + name;
    if (!isInner(at)) prefix = "child of ";
  }
  return "unnamed";
}

/** `nameOf`, with a guess for a task that has no name. */
export function describe(fiber: Fiber): string {
  return nameOf(fiber, guessName);
}

/** Whether a fiber only carries on the work of the one that waits for it. */
export function isInner(fiber: Fiber): boolean {
  return fiber.group?.parent !== undefined &&
    (fiber.group.body === fiber && fiber.role !== SERVICE || fiber.label instanceof AwaitedChild);
}

/** The fiber that carries on a group's work, if there is just one. */
export function innerOf({ body, newest }: Group): Fiber | undefined {
  const isOnlyAwait = newest?.label instanceof AwaitedChild && newest.olderSibling === undefined;
  return isOnlyAwait ? newest : body;
}

/** Names a task by its generator's function or line, or by the start of its function's text. */
export function guessName(top: Fiber): string {
  for (let fiber: Fiber | undefined = top; fiber; fiber = fiber.nested && innerOf(fiber.nested)) {
    const site = fiber.callSite?.match(/^at (?:([^<\s]+) \()?(?:.*[\\/])?(.*:\d+):\d+\)?$/);
    const name = ownName(fiber) || (site?.[1] ?? site?.[2]) || sourceOf(fiber);
    if (name !== "") return name;
  }
  return "";
}

function sourceOf({ label }: Fiber): string {
  const fn = label instanceof Joiners ? label.label : label;
  const text = typeof fn === "function" ? `${fn}`.replace(/\s+/g, " ") : "";
  return text.length > MAX_SOURCE_LENGTH ? `${text.slice(0, MAX_SOURCE_LENGTH)}...` : text;
}

/** A group's services and then its other children, oldest first. */
export function childrenOf(group: Group): Fiber[] {
  const children: Fiber[] = [];
  for (let child = group.newest; child !== undefined; child = child.olderSibling) {
    children.push(child);
  }
  return group.services === undefined
    ? children.reverse()
    : [...group.services, ...children.reverse()];
}

/** Every fiber under `group`. Each comes after all that it could be waiting for in its scopes. */
export function fibersUnder(group: Group): Fiber[] {
  const found: Fiber[] = [];
  const unvisited: Fiber[] = [];
  for (let at: Group | undefined = group;;) {
    if (at !== undefined) {
      for (const child of childrenOf(at)) unvisited.push(child);
      if (at.body !== undefined) unvisited.push(at.body);
    }
    const fiber = unvisited.pop();
    if (fiber === undefined) return found.reverse();
    found.push(fiber);
    at = fiber.nested;
  }
}

/** All that the tasks in `group` wait for, each reason once. */
export function waitReasonsUnder(group: Group): string[] {
  const reasons = fibersUnder(group).flatMap(waitReasonsOf);
  return [...new Set([...group.supervisor.waitReasons(), ...reasons])];
}

/** What a fiber itself waits for, or the async function that it has called. */
export function waitReasonsOf(fiber: Fiber): string[] {
  return [...fiber.waitReasons, ...fiber.nested?.supervisor.waitReasons() ?? []];
}

/** Reports a fiber whose grace period has run out, with all that it waits for. */
export function overdue(fiber: Fiber, stage: string): GraceError {
  const reasons = fiber.nested ? waitReasonsUnder(fiber.nested) : new Set(fiber.waitReasons);
  return new GraceError(fiber.description, stage, [...reasons], fiber.env.grace);
}
