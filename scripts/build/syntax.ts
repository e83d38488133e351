// What the steps of the build need to read and rewrite JavaScript.
import type { ClassDeclaration, FunctionExpression, Node, Program } from "estree";
import { parseAst } from "rollup/parseAst";

/** A node, with its place in the text. */
export type Placed<N = Node> = N & Range;
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** Text that takes the place of a range. */
export type Edit = readonly [Range, string];

export function parse(code: string): Placed<Program> {
  return parseAst(code) as unknown as Placed<Program>;
}

/** The text of `range`, with `edits` made. They must not overlap. */
export function rewrite(code: string, edits: readonly Edit[], range?: Range): string {
  let text = "";
  let at = range?.start ?? 0;
  for (const [{ start, end }, replacement] of edits.toSorted(([a], [b]) => a.start - b.start)) {
    text += code.slice(at, start) + replacement;
    at = end;
  }
  return text + code.slice(at, range?.end);
}

/** `node` and all within it, but for the names of properties. */
export function* nodesIn(node: Node): Generator<Placed> {
  yield node as Placed;
  const isComputed = "computed" in node && node.computed;
  for (const [key, child] of Object.entries(node)) {
    if ((key === "property" || key === "key") && !isComputed) continue;
    for (const each of [child].flat()) if (typeof each?.type === "string") yield* nodesIn(each);
  }
}

/** The variables that `node` mentions. */
export function namesIn(node: Node): string[] {
  return [...nodesIn(node)].flatMap((each) => each.type === "Identifier" ? [each.name] : []);
}

/** A module's statements, with any `export` taken off. */
export function statementsOf({ body }: Program): Placed[] {
  return body.map((node) => "declaration" in node && node.declaration || node) as Placed[];
}

/** The names that a statement declares or imports. */
export function declaredBy(node: Node): string[] {
  if (node.type === "VariableDeclaration") {
    return node.declarations.flatMap(({ id }) => namesIn(id));
  }
  if (node.type === "ImportDeclaration") return node.specifiers.map(({ local }) => local.name);
  return "id" in node && node.id ? namesIn(node.id) : [];
}

/** The method or constructor called `name`, if the class itself has one. */
export function methodOf(
  { body }: ClassDeclaration,
  name: string,
): Placed<FunctionExpression> | undefined {
  for (const member of body.body) {
    if (member.type !== "MethodDefinition" || member.static || member.computed) continue;
    if (namesIn(member.key)[0] === name) return member.value as Placed<FunctionExpression>;
  }
}
