import { itemsOf } from "./list-items.ts";
import { defineRule, type Rule } from "./rule.ts";
import { methodCall, type Node } from "./syntax.ts";
import { isWait } from "./waits.ts";

const REMEDIES = new Map([
  ["race", "Use `select` or `timeout` for futures, and `race` or `withTimeout` for tasks."],
  ["any", "Use `any` from @pendant/task, or `select` for futures."],
]);

export const noPromiseRace: Rule = defineRule(
  "Do not give Pendant's waits to `Promise.race` or `Promise.any`",
  (file) =>
    file.all("CallExpression").flatMap((node) => {
      const method = methodCall(node);
      if (method?.object.name !== "Promise" || !REMEDIES.has(method.name)) return [];
      const items = node.arguments.flatMap((list: Node) => itemsOf(file, list));
      if (!items.some((item: Node) => isWait(file, item))) return [];
      const cause = `\`Promise.${method.name}\` cannot withdraw the waits that lose, so they ` +
        "still take their item, lock or bytes.";
      return { node, message: `${cause} ${REMEDIES.get(method.name)}` };
    }),
);
