// Type-checks every TypeScript block of the manual, and runs it on each runtime: `[page]...`
// A block fenced `ts no-run` is only type-checked. One whose first line is a comment that names a
// file, such as `// jobs.ts`, is saved under that name for the other blocks of its page to import.
import { execFile } from "node:child_process";
import { globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { FROM_SOURCE, scratchFolder } from "../workspace.ts";
import { report } from "./report.ts";

const PAGES = ["README.md", "{packages,apps,examples}/*/README.md", "docs/**/*.md"];
const BLOCKS = /^( *)```(?:ts|typescript)\b(.*)\n([^]*?)^\1```/gm;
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
  const markdown = readFileSync(page, "utf8");
  mkdirSync(folder, { recursive: true });
  return [...markdown.matchAll(BLOCKS)].map(({ 2: flag, 3: code, index }) => {
    const line = markdown.slice(0, index).split("\n").length;
    const origin = `${page}:${line}`;
    if (flag !== "" && flag !== " no-run") problems.push(`${origin}: use "ts" or "ts no-run".`);
    const file = join(folder, code.match(/^\s*\/\/ ([\w-]+\.ts)\b/)?.[1] ?? `line-${line}.ts`);
    // The padding keeps the line numbers in errors those of the page.
    writeFileSync(file, `${"\n".repeat(line)}${code}export {};\n`, { flag: "wx" });
    return { origin, folder, file, isRunnable: flag === "" };
  });
}

function attempt(what: string, [command, ...args]: string[], options = {}): Promise<void> {
  return new Promise((done) => {
    execFile(command, args, { killSignal: "SIGKILL", ...options }, (error, _, stderr) => {
      if (error) problems.push(`${what} ${error.killed ? "did not end" : "failed"}:\n${stderr}`);
      done();
    }).stdin!.end();
  });
}

using scratch = scratchFolder();
const given = process.argv.slice(2);
const snippets = (given.length > 0 ? given : globSync(PAGES))
  .flatMap((page) => extract(page, resolve(join(scratch.path, page))));

if (snippets.length > 0) {
  await attempt("The type check", ["deno", "check", "-q", ...snippets.map(({ file }) => file)]);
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
