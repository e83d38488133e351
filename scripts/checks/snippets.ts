// Type-checks and lints every TypeScript block of the manual and of the `@example` tags, and runs
// it on each runtime: `[page | source file | folder]...`
// A block fenced `ts no-run` is not run. One whose first line is a comment that names a file, such
// as `// jobs.ts`, is saved under that name for the other blocks of its page to import.
import { execFile } from "node:child_process";
import { globSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative, resolve } from "node:path";
import process from "node:process";
import { FROM_SOURCE, scratchFolder } from "../workspace.ts";
import { BLOCKS, exampleText } from "./example-text.ts";
import { report } from "./report.ts";

const PAGES = [
  "README.md",
  "{packages,apps,examples}/*/README.md",
  "docs/**/*.md",
  "packages/*/src/**/*.ts",
];
const TIME_LIMIT_MS = 30_000;

interface Snippet {
  /** Its page and line. */
  readonly origin: string;
  readonly folder: string;
  readonly file: string;
  readonly isRunnable: boolean;
}

const problems: string[] = [];

function extract(page: string, folder: string): Snippet[] {
  const text = readFileSync(page, "utf8");
  const markdown = page.endsWith(".ts") ? exampleText(text) : text;
  return [...markdown.matchAll(BLOCKS)].map(({ 2: flag, 3: code, index }) => {
    const line = markdown.slice(0, index).split("\n").length;
    const origin = `${page}:${line}`;
    if (flag !== "" && flag !== " no-run") problems.push(`${origin}: use "ts" or "ts no-run".`);
    const file = join(folder, code.match(/^\s*\/\/ ([\w-]+\.ts)\b/)?.[1] ?? `line-${line}.ts`);
    mkdirSync(folder, { recursive: true });
    // The padding keeps the line numbers in errors those of the page.
    writeFileSync(file, `${"\n".repeat(line)}${code}export {};\n`, { flag: "wx" });
    return { origin, folder, file, isRunnable: flag === "" };
  });
}

function attempt(what: string, [command, ...args]: string[], options = {}): Promise<void> {
  return new Promise((done) => {
    execFile(command, args, { killSignal: "SIGKILL", ...options }, (error, stdout, stderr) => {
      const ending = error?.killed ? "did not end" : "failed";
      if (error) problems.push(`${what} ${ending}:\n${stdout}${stderr}`);
      done();
    }).stdin!.end();
  });
}

using scratch = scratchFolder();
const given = process.argv.slice(2).flatMap((path) =>
  statSync(path).isDirectory()
    ? globSync(PAGES).filter((page) => !relative(path, page).startsWith(".."))
    : path
);
const snippets = (process.argv.length > 2 ? given : globSync(PAGES))
  .flatMap((page) => extract(page, resolve(join(scratch.path, page))));

if (snippets.length > 0) {
  const files = snippets.map(({ file }) => file);
  const oxlint = ["oxlint", "--config=scripts/lint/oxlintrc.json", "--no-ignore", "--format=unix"];
  await Promise.all([
    attempt("The type check", ["deno", "check", "-q", ...files]),
    attempt("The lint plugin", [...oxlint, ...files]),
  ]);
}

// Each lane takes whole pages, since the blocks of a page share a working folder.
const pages = Map.groupBy(snippets.filter((each) => each.isRunnable), (each) => each.folder)
  .values();
await Promise.all(Array.from({ length: availableParallelism() }, async () => {
  for (const page of pages) {
    for (const [runtime, flags] of Object.entries(FROM_SOURCE)) {
      for (const { origin, folder, file } of page) {
        const options = { cwd: folder, timeout: TIME_LIMIT_MS };
        await attempt(`${origin} on ${runtime}`, [runtime, ...flags, file], options);
      }
    }
  }
}));
report(snippets.length, "snippets", problems);
