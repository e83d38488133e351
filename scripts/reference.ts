// Builds the API reference of the entries that users import, in reference/: `npm run docs`
// It reads the built packages' types, since `deno doc` would show the sources' `@internal` members.
import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  cpSync,
  globSync,
  mkdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { readDocs } from "./checks/read-docs.ts";
import { userEntryPoints } from "./checks/user-entries.ts";
import { entryPoints, scratchFolder } from "./workspace.ts";

const OUTPUT = "reference";
/** Stands for `@pendant` until the pages are made, since the name of an export cannot hold `@`. */
const SCOPE = "at-pendant";
/** The text column would hide the ends of the examples' longer lines. */
const STYLE = ".markdown pre code{font-size:.875rem!important;white-space:pre-wrap!important}";

const entries = userEntryPoints();

function frontPage(): string {
  const modules = readDocs(entries.map(({ source }) => source));
  const rows = entries.map(({ specifier, source }) => {
    const [summary] = modules[pathToFileURL(source).href].module_doc!.doc!.split("\n\n");
    return `| [${specifier}](./${specifier}/index.html) | ${summary.replaceAll("\n", " ")} |`;
  });
  return ["/**", "# API reference", "", "| import from | for |", "| - | - |", ...rows, "@module"]
    .join("\n * ") + "\n */";
}

/** Lays the published types out like the sources, as one package whose exports name the entries. */
function stage(folder: string): void {
  for (const file of globSync("packages/*/dist/**/*.d.ts")) {
    cpSync(file, join(folder, file.replace("/dist/", "/src/").replace(/\.d\.ts$/, ".ts")));
  }
  writeFileSync(join(folder, "index.ts"), frontPage());
  const imports = entryPoints().map(({ specifier, source }) => [specifier, `./${source}`]);
  const exports = entries.map(({ specifier, source }) => [
    specifier.replace("@pendant", `./${SCOPE}`),
    `./${source}`,
  ]);
  const config = {
    imports: Object.fromEntries(imports),
    exports: { ".": "./index.ts", ...Object.fromEntries(exports) },
    nodeModulesDir: "manual",
    lock: false,
  };
  writeFileSync(join(folder, "deno.json"), JSON.stringify(config));
}

/** Corrects a file that `deno doc` has made, or its name. */
function mend(text: string): string {
  return text.replaceAll(SCOPE, "@pendant")
    // These link to the staged files, by their full paths.
    .replace(/<a\s+class="sourceButton"[^]*?<\/a>/g, "")
    // With no server, a link to a folder shows its files.
    .replace(/(href="(?:\.\.?&#x2F;)+)"/g, '$1index.html"')
    // Every entry's page would list the first five names of the first entry.
    .replace(/(<nav class="topSymbols">[^]*?)<ul>[^]*?<\/ul>/, "$1");
}

execFileSync("turbo", ["run", "build", "--output-logs=errors-only"], { stdio: "inherit" });
using scratch = scratchFolder();
stage(scratch.path);
const flags = ["--quiet", "--html", "--no-remote", "--config=deno.json", "--name=Pendant"];
execFileSync("deno", ["doc", ...flags, "index.ts", ...entries.map(({ source }) => source)], {
  cwd: scratch.path,
  stdio: "inherit",
});

const pages = join(scratch.path, "docs");
rmSync(OUTPUT, { recursive: true, force: true });
for (const file of globSync("**/*.{html,css,js}", { cwd: pages })) {
  const target = join(OUTPUT, mend(file));
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, mend(readFileSync(join(pages, file), "utf8")));
}
appendFileSync(join(OUTPUT, "page.css"), STYLE);
console.log(`Open ${pathToFileURL(resolve(OUTPUT, "index.html"))}`);
