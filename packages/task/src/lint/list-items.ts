import type { SourceFile } from "./source-file.ts";
import { isFunction, methodCall, type Node } from "./syntax.ts";

/** The expressions that give the items of an array literal or of `inputs.map(...)`. */
export function itemsOf(file: SourceFile, node: Node, seen: Set<Node> = new Set()): Node[] {
  const list = file.valueOf(node);
  if (seen.has(list)) return [];
  seen.add(list);
  if (list.type === "ArrayExpression") {
    return list.elements.flatMap((item: Node | null) =>
      item?.type === "SpreadElement" ? itemsOf(file, item.argument, seen) : item ?? []
    );
  }
  const callback = methodCall(list)?.name === "map" && list.arguments[0];
  if (!callback || !isFunction(callback)) return [];
  const { body } = callback;
  const result = body.type === "BlockStatement" ? body.body.at(-1)?.argument : body;
  return result ? [result.type === "AwaitExpression" ? result.argument : result] : [];
}
