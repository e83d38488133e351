// Runs the one test suite on each runtime: `npm test -- [deno|bun|node]... [path]...`
import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import process from "node:process";

const COMMANDS: Record<string, string[]> = {
  deno: ["test", "--allow-all", "--no-check", "--reporter=dot"],
  bun: ["test", "--conditions=pendant-source", "--timeout=60000", "--dots"],
  node: [
    "--conditions=pendant-source",
    "--disable-warning=ExperimentalWarning",
    "--test",
    "--test-timeout=120000",
    "--test-reporter=dot",
  ],
};

const args = process.argv.slice(2);
const chosen = args.filter((arg) => arg in COMMANDS);
const paths = args.filter((arg) => !(arg in COMMANDS));
const files = globSync(["{packages,apps}/*/test/**/*.test.ts", "examples/**/*.test.ts"])
  .filter((file) => paths.length === 0 || paths.some((path) => file.startsWith(path)))
  .map((file) => `./${file}`)
  .sort();

if (files.length === 0) {
  console.error(`No test file is under ${paths.join(" or ")}. Give a path from the project root.`);
  process.exit(2);
}

const failed = (chosen.length > 0 ? chosen : Object.keys(COMMANDS)).filter((runtime) => {
  console.log(`\n== ${runtime}: ${files.length} test files`);
  return spawnSync(runtime, [...COMMANDS[runtime], ...files], { stdio: "inherit" }).status !== 0;
});

if (paths.length === 0) console.log("\nSkipped: real kernel drivers. See `npm run test:kernel`.");
console.log(failed.length === 0 ? "\nAll runtimes passed." : `\nFailed on ${failed.join(", ")}.`);
process.exitCode = failed.length === 0 ? 0 : 1;
