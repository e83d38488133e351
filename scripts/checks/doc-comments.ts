// Every export, and every member that a user can reach, has a doc comment: `[entry point]...`
// `deno doc --lint` would also demand one on private members and on inherited ones.
import process from "node:process";
import { fileURLToPath } from "node:url";
import { entryPoints } from "../workspace.ts";
import { type Documented, readDocs } from "./read-docs.ts";
import { report } from "./report.ts";

const given = process.argv.slice(2);
const sources = given.length > 0 ? given : entryPoints().map(({ source }) => source);
const modules = readDocs(sources);

/** Overloads, and a getter with its setter, share a name, and one comment serves them. */
const named = new Map<string, Documented[]>();
function add(name: string, item: Documented): void {
  const key = `${fileURLToPath(item.location.filename)}: ${name}`;
  named.set(key, [...named.get(key) ?? [], item]);
}

for (const [filename, { module_doc, symbols }] of Object.entries(modules)) {
  add("the module", { jsDoc: module_doc, location: { filename, line: 0 } });
  for (const { name, declarations } of symbols) {
    for (const declaration of declarations) {
      if (declaration.kind === "reference" || declaration.declarationKind === "private") continue;
      // A dependency's types, passed on as they are.
      if (declaration.location.filename.includes("/node_modules/")) continue;
      add(name, declaration);
      const { constructors = [], properties = [], methods = [] } = declaration.def ?? {};
      for (const member of [...constructors, ...properties, ...methods]) {
        const isHidden = member.accessibility === "private" || member.name.startsWith("#");
        if (!isHidden && !member.isOverride) add(`${name}.${member.name}`, member);
      }
    }
  }
}

const problems = [...named]
  .filter(([, items]) => !items.some(({ jsDoc }) => jsDoc))
  .map(([name, [{ location }]]) => `${name} has no doc comment (line ${location.line + 1}).`);
report(named.size, "exports and members for doc comments", problems);
