import { itemsOf } from "./list-items.ts";
import { defineRule, type Rule } from "./rule.ts";
import type { SourceFile } from "./source-file.ts";
import { closest, isFunction, methodCall, type Node } from "./syntax.ts";
import { isWait } from "./waits.ts";

/** Whether `callee` is a function of this file that comes to one of Pendant's waits. */
function isHelper(file: SourceFile, callee: Node | undefined, seen: Set<Node>): boolean {
  const fn = callee && file.valueOf(callee);
  if (!fn || !isFunction(fn) || seen.has(fn)) return false;
  seen.add(fn);
  const awaited = file.all("AwaitExpression", fn)
    .filter((node) => closest(node, isFunction)!.range[0] === fn.range[0])
    .map((node) => node.argument);
  const { body } = fn;
  const result = body.type === "BlockStatement" ? body.body.at(-1)?.argument : body;
  if (awaited.some((node) => isWait(file, node))) return true;
  if (result && fn.async && isWait(file, result)) return true;
  return [...awaited, result].some((node) => node && callsHelper(file, node, seen));
}

function callsHelper(file: SourceFile, node: Node, seen: Set<Node>): boolean {
  const call = file.valueOf(node);
  return call.type === "CallExpression" && isHelper(file, call.callee, seen);
}

/** Whether an item of `list` is the promise of such a function. */
function holdsHelpers(file: SourceFile, list: Node): boolean {
  const call = file.valueOf(list);
  if (methodCall(call)?.name === "map") return isHelper(file, call.arguments[0], new Set());
  return itemsOf(file, list).some((item) => callsHelper(file, item, new Set()));
}

export const noPromiseAll: Rule = defineRule(
  "Do not give `Promise.all` the promises of helpers that wait",
  (file) =>
    file.all("CallExpression").flatMap((node) => {
      const method = methodCall(node);
      if (method?.object.name !== "Promise" || method.name !== "all") return [];
      if (!node.arguments.some((list: Node) => holdsHelpers(file, list))) return [];
      const message = "When one helper fails, `Promise.all` neither stops the others nor waits " +
        "for their cleanup. Use `all` from @pendant/task, with functions: all([f, () => g(1)]).";
      return { node, message };
    }),
);
