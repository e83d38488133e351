import { GraceError } from "../errors.ts";
import type { Fiber } from "./fiber.ts";
import type { Group } from "./group.ts";

/** The trees that have unfinished tasks. */
export const liveRoots: Set<Group> = new Set();

/** When set, told of each `new Scope()`, so that a test can find those never joined. */
export const observers: { onOwnedGroup: ((group: Group) => void) | undefined } = {
  onOwnedGroup: undefined,
};

/** The name that a fiber was given, or that of its function. Empty if it has neither. */
export function ownName({ label }: Fiber): string {
  return typeof label === "string" ? label : label?.name ?? "";
}

/** A fiber's own name. A body goes by that of the task it is part of, and a child says whose it is. */
export function nameOf(fiber: Fiber): string {
  let prefix = "";
  for (let at: Fiber | undefined = fiber; at !== undefined; at = at.group?.parent) {
    const name = ownName(at);
    if (name !== "") return prefix + name;
    if (at.group?.body !== at) prefix = "child of ";
  }
  return "unnamed";
}

/** A group's children, oldest first. */
export function childrenOf(group: Group): Fiber[] {
  const children: Fiber[] = [];
  for (let child = group.newest; child !== undefined; child = child.olderSibling) {
    children.push(child);
  }
  return children.reverse();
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

/** Reports a fiber whose grace period has run out, with all that it waits for. */
export function overdue(fiber: Fiber, stage: string): GraceError {
  const fibers = fiber.nested === undefined ? [fiber] : fibersUnder(fiber.nested);
  const reasons = new Set(fibers.flatMap((waiter) => waiter.waitReasons));
  return new GraceError(fiber.name, stage, [...reasons], fiber.env.grace);
}
