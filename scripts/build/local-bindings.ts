// V8 reads an imported or exported binding from memory at each use, where it would compile a plain
// constant into the code. This gives a module plain constants, and keeps its interface as it is.
import type { Identifier } from "estree";
import { declaredBy, type Edit, parse, type Placed, rewrite } from "./syntax.ts";

/** Rewrites the imports from other packages, which cannot be in a cycle, and `export { … }`. */
export function withLocalBindings(code: string): string {
  const { body } = parse(code);
  const isLet = (name: string): boolean =>
    body.some((node) => "kind" in node && node.kind === "let" && declaredBy(node).includes(name));
  const edits = (body as Placed[]).flatMap((node): Edit[] => {
    if (node.type === "ImportDeclaration" && `${node.source.value}`.startsWith("@pendant/")) {
      const named = node.specifiers.filter((each) => each.type === "ImportSpecifier");
      if (named.length === 0 || named.length < node.specifiers.length) return [];
      const imports = named.map(({ imported, local }) => `${nameOf(imported)} as ${local.name}$in`);
      const copies = named.map(({ local }) => `${local.name} = ${local.name}$in`);
      return [[node, `import { ${imports} } from ${node.source.raw};\nconst ${copies};`]];
    }
    if (node.type !== "ExportNamedDeclaration" || node.source) return [];
    const pairs = node.specifiers.map(({ local, exported }) => [nameOf(local), nameOf(exported)]);
    if (pairs.length === 0 || pairs.some(([local]) => isLet(local))) return [];
    const copies = pairs.map(([local, name]) => `${name}$out = ${local}`);
    const exports = pairs.map(([, name]) => `${name}$out as ${name}`);
    return [[node, `const ${copies};\nexport { ${exports} };`]];
  });
  return rewrite(code, edits);
}

function nameOf(node: unknown): string {
  return (node as Identifier).name;
}
