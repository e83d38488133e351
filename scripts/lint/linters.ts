// Runs the three linters, set up as the manual says, on the plugin's fixtures. A fixture's line
// ends with `// rule-name` where that rule must report. Its `.txt` keeps the project's tools off it.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";

const FIXTURES = join(import.meta.dirname!, "fixtures");
const RULES = Object.fromEntries(
  ["no-promise-all", "no-promise-race", "no-swallowed-cancel", "no-unshielded-finally"]
    .map((name) => [`pendant/${name}`, "error"]),
);

interface Finding {
  readonly file: string;
  readonly line: number;
  readonly rule: string;
  readonly message: string;
}

interface Linter {
  /** The files that make it load `plugin`, by name. */
  configure(plugin: string): Record<string, string>;
  readonly command: readonly string[];
  /** ESLint's own parser reads no TypeScript. */
  readonly readsTypeScript: boolean;
  // deno-lint-ignore no-explicit-any
  findings(report: any): Finding[];
}

export const LINTERS: Record<string, Linter> = {
  oxlint: {
    configure: (plugin) => ({
      "oxlint.json": JSON.stringify({
        jsPlugins: [plugin],
        categories: { correctness: "off" },
        rules: RULES,
      }),
    }),
    command: ["oxlint", "--config=oxlint.json", "--no-ignore", "--format=json"],
    readsTypeScript: true,
    findings: (report) =>
      Array.from(report.diagnostics, ({ filename, labels, code, message }) => (
        { file: filename, line: labels[0]?.span.line, rule: code, message }
      )),
  },
  ESLint: {
    configure: (plugin) => ({
      "eslint.config.js": `import pendant from "${plugin}";
      export default [{ plugins: { pendant }, rules: ${JSON.stringify(RULES)} }];`,
    }),
    command: ["eslint", "--format=json"],
    readsTypeScript: false,
    findings: (report) =>
      Array.from(
        report,
        ({ filePath, messages }) =>
          Array.from(messages, ({ line, ruleId, message }) => (
            { file: filePath, line, rule: ruleId, message }
          )),
      ).flat(),
  },
  "deno lint": {
    configure: (plugin) => ({
      "pendant-lint.js": `export { default } from "${plugin}";`,
      "deno-lint.json": JSON.stringify({
        lint: { plugins: ["./pendant-lint.js"], rules: { tags: [] } },
      }),
    }),
    command: ["deno", "lint", "--config=deno-lint.json", "--json"],
    readsTypeScript: true,
    findings: (report) =>
      Array.from(report.diagnostics, ({ filename, range, code, message }) => (
        { file: filename, line: range.start.line, rule: code, message }
      )),
  },
};

/** Asserts that `linter`, run in `project`, reports the marked lines alone, each with a remedy. */
export function checkFixtures(linter: Linter, plugin: string, project: string): void {
  for (const [name, text] of Object.entries(linter.configure(plugin))) {
    writeFileSync(join(project, name), text);
  }
  mkdirSync(join(project, "linted"), { recursive: true });
  const names = readdirSync(FIXTURES).map((name) => basename(name, ".txt"))
    .filter((name) => linter.readsTypeScript || name.endsWith(".js"));
  const expected = names.flatMap((name) => {
    const source = readFileSync(join(FIXTURES, `${name}.txt`), "utf8");
    writeFileSync(join(project, "linted", name), source);
    return source.split("\n").flatMap((line, index) => {
      const rule = line.match(/\/\/ (no-[\w-]+)$/)?.[1];
      return rule ? `${name}:${index + 1} ${rule}` : [];
    });
  });

  const [command, ...args] = [...linter.command, ...names.map((name) => `linted/${name}`)];
  const { status, stdout, stderr } = spawnSync(command, args, { cwd: project, encoding: "utf8" });
  assert.ok(status === 1 && /^[[{]/.test(stdout), stdout + stderr);
  const findings = linter.findings(JSON.parse(stdout));
  const actual = findings.map(({ file, line, rule, message }) =>
    `${basename(file)}:${line} ${rule?.match(/no-[\w-]+/)?.[0] ?? message}`
  );
  assert.deepEqual(actual.sort(), expected.sort());
  for (const { message } of findings) assert.match(message, /\. (Write|Use|Begin it with) `/);
}
