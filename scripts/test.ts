// Runs the one test suite on each runtime: `npm test -- [deno|bun|node|built|limited]... [path]...`
// Node on the built packages, Deno with few permissions, and the older runtimes, such as `node22`,
// run only when they are named.
import { execSync } from "node:child_process";
import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import process from "node:process";
import { TESTABLE } from "./older-runtimes.ts";
import { type Result, summarize } from "./test-runner/results.ts";
import { BUILT, LIMITED, type Limits, runFile, RUNTIMES } from "./test-runner/run-file.ts";

const LIMITS: Limits = { testMs: 120_000, fileMs: 300_000 };

const args = process.argv.slice(2);
const chosen = args.filter((arg) =>
  [...Object.keys(RUNTIMES), ...TESTABLE, BUILT, LIMITED].includes(arg)
);
const paths = args.filter((arg) => !chosen.includes(arg));
const files = globSync(["{packages,apps}/*/test/**/*.test.ts", "examples/**/*.test.ts"])
  .filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(path)))
  .sort();

if (files.length === 0) {
  console.error(`No test file is under ${paths.join(" or ")}. Give a path from the project root.`);
  process.exit(2);
}

if (chosen.includes(BUILT)) execSync("npm run -s build", { stdio: "inherit" });

/** Runs every file, and shows the output of those that fail. Each name begins with its file. */
async function runSuite(runtime: string): Promise<Result[]> {
  const all: Result[] = [];
  const queue = files.values();
  await Promise.all(Array.from({ length: Math.max(1, availableParallelism() - 1) }, async () => {
    for (const file of queue) {
      const { results, output } = await runFile(runtime, file, LIMITS);
      if (results.some(({ status }) => status === "failed")) console.log(`-- ${file}\n${output}`);
      all.push(...results.map((result) => ({ ...result, name: `${file}: ${result.name}` })));
    }
  }));
  return all.sort((a, b) => a.name.localeCompare(b.name));
}

const total: Result[] = [];
for (const runtime of chosen.length > 0 ? chosen : Object.keys(RUNTIMES)) {
  console.log(`== ${runtime}`);
  const results = await runSuite(runtime);
  for (const { name, status, reason = "no reason given" } of results) {
    if (status === "skipped") console.log(`skipped ${name} (${reason})`);
    if (status === "failed") console.log(`FAILED ${name}`);
  }
  console.log(`${runtime}: ${summarize(results)}\n`);
  total.push(...results);
}

if (paths.length === 0) console.log("Real kernel drivers are tested by `npm run test:kernel`.");
console.log(summarize(total));
process.exitCode = total.some(({ status }) => status === "failed") ? 1 : 0;
