// Each function and class that users import has an example of its own, and the published types have
// no `@internal` member: `[source file | folder | declaration file]...`
// The example names its subject outside imports, comments and strings, and calls `assert`. One that
// cannot run is fenced `ts no-run` and says why in a line `// Not run: it needs an SPI bus.`
// The snippet check runs the examples.
import { execFileSync } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { userEntryPoints } from "./user-entries.ts";
import { BLOCKS, exampleText } from "./example-text.ts";
import { type Declaration, readDocs } from "./read-docs.ts";
import { report } from "./report.ts";

const IMPORTS = /^\s*import\s[^"]*"[^"]*"/gm;
const STRINGS_AND_COMMENTS = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\/\/.*|\/\*[^]*?\*\//g;

function needsExample({ kind, declarationKind, def }: Declaration): boolean {
  if (declarationKind === "private") return false;
  if (kind === "variable") return def?.tsType?.kind === "fnOrConstructor";
  return kind === "function" || kind === "class";
}

/** What keeps a block from being an example of `name`, if anything does. */
function flawOf(name: string, flag: string, text: string): string | undefined {
  const code = text.replace(IMPORTS, "").replace(STRINGS_AND_COMMENTS, "");
  if (!code.match(/(?<![\w$]|[^.]\.)[\w$]+/g)?.includes(name)) return "does not use it";
  if (flag === "") return /\bassert(\.\w+)?\(/.test(code) ? undefined : "asserts nothing";
  return /^\s*\/\/ Not run: \w/m.test(text) ? undefined : 'lacks a line "// Not run: <reason>"';
}

function problemOf(name: string, declarations: Declaration[]): string | undefined {
  const flaws = declarations
    .flatMap(({ jsDoc }) => jsDoc?.tags?.filter(({ kind }) => kind === "example") ?? [])
    .flatMap(({ doc = "" }) => [...doc.matchAll(BLOCKS)])
    .map(({ 2: flag, 3: text }) => flawOf(name, flag, text));
  if (flaws.length === 0) return `${name} has no @example with a ts block.`;
  return flaws.includes(undefined) ? undefined : `${name} has an example that ${flaws[0]}.`;
}

/** The place of each line of `text` that matches. */
function placesOf(pattern: RegExp, file: string, text: string): string[] {
  return text.split("\n").flatMap((line, i) => pattern.test(line) ? `${file}:${i + 1}` : []);
}

function publishedTypes(): string[] {
  execFileSync("turbo", ["run", "build", "--output-logs=errors-only"], { stdio: "inherit" });
  return globSync("packages/*/dist/**/*.d.ts");
}

const paths = process.argv.slice(2);
const isChosen = (file: string): boolean =>
  paths.length === 0 || paths.some((path) => !relative(path, file).startsWith(".."));

const entries = userEntryPoints().map(({ source }) => source);
const files = new Set(entries);
const subjects = new Map<string, string | undefined>();
for (const { name, declarations } of Object.values(readDocs(entries)).flatMap((m) => m.symbols)) {
  const file = relative(".", fileURLToPath(declarations[0].location.filename));
  files.add(file);
  if (!isChosen(file) || !declarations.some(needsExample)) continue;
  const problem = problemOf(name, declarations);
  subjects.set(`${file} ${name}`, problem && `${file}: ${problem}`);
}
const hiddenImports = [...files].filter(isChosen).flatMap((file) =>
  placesOf(/"@pendant\/\w+\/(internal|driver)"/, file, exampleText(readFileSync(file, "utf8")))
);
report(subjects.size, "functions and classes for examples", [
  ...[...subjects.values()].filter((problem) => problem !== undefined),
  ...hiddenImports.map((place) => `${place} imports an entry that is not for users.`),
]);

const types = paths.length > 0 ? paths.filter((path) => path.endsWith(".d.ts")) : publishedTypes();
if (paths.length === 0 || types.length > 0) {
  const problems = types
    .flatMap((file) => placesOf(/@internal\b/, file, readFileSync(file, "utf8")))
    .map((place) => `${place} publishes an @internal member.`);
  report(types.length, "declaration files for @internal", problems);
}
