// Pendant as a user gets it: installed in a project outside the checkout.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkFixtures, LINTERS } from "../lint/linters.ts";
import { entryPoints } from "../workspace.ts";
import { addPrograms, install, newProject, olderNode, pack, pinned, succeed } from "./support.ts";

const runtimes = {
  Deno: ["deno", "run", "--allow-ffi", "--allow-read"],
  Bun: ["bun"],
  "Node 26": ["node"],
  "Node 24": [olderNode(24)],
  "Node 22": [olderNode(22)],
};

const project = newProject();
install(project, ...pack(), pinned("koffi"), pinned("@types/node"));
addPrograms(project);
const imports = entryPoints().map(({ specifier }) => `import "${specifier}";\n`);
writeFileSync(join(project, "everything.ts"), imports.join(""));

test("it type-checks with tsc, its declarations included, and with Deno", () => {
  const files = ["everything.ts", "shout.ts"];
  const options = ["--noEmit", "--strict", "--module", "nodenext", "--types", "node"];
  succeed(["tsc", ...options, "--allowImportingTsExtensions", ...files], project);
  succeed(["deno", "check", ...files], project);
});

for (const [name, command] of Object.entries(runtimes)) {
  test(`every entry point loads, and a serial and worker-pool program runs, on ${name}`, () => {
    succeed([...command, "everything.ts"], project);
    assert.equal(succeed([...command, "shout.ts"], project), "HELLO\nWORLD\n");
  });
}

for (const [name, linter] of Object.entries(LINTERS)) {
  test(`the lint plugin works in ${name}`, () => {
    checkFixtures(linter, "@pendant/task/lint", project);
  });
}

test("a second copy of the core is refused, with the remedy, on every runtime", () => {
  const core = join(project, "node_modules/@pendant/futures");
  cpSync(core, join(project, "nested/node_modules/@pendant/futures"), { recursive: true });
  writeFileSync(join(project, "nested/package.json"), '{ "type": "module" }');
  writeFileSync(join(project, "nested/library.js"), 'export * from "@pendant/futures";');
  writeFileSync(
    join(project, "twice.js"),
    'import { run } from "@pendant/task"; import { sleep } from "./nested/library.js";\n' +
      "await run(sleep(1));",
  );
  const bundle = ["bun", "build", "--target=node", "twice.js", "--outfile=bundled.js"];
  succeed(bundle, project);
  for (const [command, ...args] of Object.values(runtimes)) {
    for (const file of ["twice.js", "bundled.js"]) {
      const { status, stderr } = spawnSync(command, [...args, file], { cwd: project });
      assert.match(String(stderr), /Two copies of @pendant\/futures .*`npm dedupe`/);
      assert.equal(status, 1);
    }
  }
});
