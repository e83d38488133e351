// Runs the static checks, or some of them: `npm run check -- [name]... [path]...`
// Paths narrow `examples` and `snippets` to some files or folders.
import { spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import process from "node:process";

// apps/bench/std is left out, since its imports come from JSR.
const SOURCES = globSync(["{packages,apps}/*/src/**/*.ts", "{examples,scripts}/**/*.ts"], {
  exclude: ["**/*.test.ts"],
});

const paths = process.argv.slice(2).filter((arg) => /[./]/.test(arg));

const CHECKS: Record<string, string[]> = {
  format: ["deno", "fmt", "--check"],
  lint: ["deno", "lint"],
  types: ["deno", "check", "--quiet", ...SOURCES, ...globSync("packages/*/test/*.types.ts")],
  build: ["turbo", "run", "build", "--output-logs=errors-only"],
  // It takes the packages' types from the build, and runs the lint plugin too.
  floating: ["oxlint", ...SOURCES],
  layering: ["node", "scripts/checks/layering.ts"],
  comments: ["node", "scripts/checks/doc-comments.ts"],
  snippets: ["node", "scripts/checks/snippets.ts", ...paths],
  self: ["node", "--test", "scripts/{checks,lint,test-runner}/*.test.ts"],
  examples: ["node", "scripts/checks/examples.ts", ...paths],
  reference: ["node", "scripts/checks/reference.ts"],
};

const chosen = process.argv.slice(2).filter((arg) => !paths.includes(arg));
const unknown = chosen.find((name) => !Object.hasOwn(CHECKS, name));
if (unknown !== undefined) {
  console.error(`There is no check "${unknown}". Choose from: ${Object.keys(CHECKS).join(", ")}.`);
  process.exit(2);
}

const failed = (chosen.length > 0 ? chosen : Object.keys(CHECKS)).filter((name) => {
  console.log(`\n== ${name}`);
  const [command, ...args] = CHECKS[name];
  return spawnSync(command, args, { stdio: "inherit" }).status !== 0;
});

console.log(failed.length === 0 ? "\nAll checks passed." : `\nFailed: ${failed.join(", ")}.`);
process.exitCode = failed.length === 0 ? 0 : 1;
