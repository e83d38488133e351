// The packed packages on the oldest runtimes that they support, and beside older optional packages.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { LEAST_VERSIONS } from "../../packages/futures/src/least-versions.ts";
import { commandOf, OLDER, TOO_OLD } from "../older-runtimes.ts";
import { entryPoints } from "../workspace.ts";
import { install, newProject, pack, pinned, succeed } from "./support.ts";

const PARTS = ["tasks", "serial", "sockets", "processes", "workers"];
const tarballs = pack();

function projectWith(...packages: string[]): string {
  const project = newProject();
  install(project, ...packages);
  install(project, ...tarballs);
  cpSync("scripts/packages/short-suite", project, { recursive: true });
  return project;
}

function runner(kind: string, version: string): string[] {
  return [commandOf(kind, version), ...kind === "deno" ? ["run", "--allow-all"] : []];
}

/** A program that ends early can still exit with 0, so each says when it has passed. */
function runPart(command: string[], project: string, part: string): void {
  assert.equal(succeed(["timeout", "15", ...command, `${part}.js`], project), "passed\n");
}

const project = projectWith(pinned("koffi"));
const imports = entryPoints().map(({ specifier }) => `import "${specifier}";\n`);
writeFileSync(join(project, "everything.js"), `${imports.join("")}console.log("passed");`);

for (const name of ["least-deno", "least-bun", "least-node", "node24"] as const) {
  const [kind, version] = OLDER[name];
  for (const part of ["everything", ...PARTS]) {
    test(`${kind} ${version}: ${part}`, () => runPart(runner(kind, version), project, part));
  }
}

for (const [kind, version] of TOO_OLD) {
  test(`${kind} ${version} is refused by every package, with the versions that work`, () => {
    const [command, ...args] = runner(kind, version);
    const message = `Pendant needs at least Deno 2.5.0, Bun 1.2.23 or Node 22.12.0, and this is`;
    for (const { specifier } of entryPoints()) {
      // The lint plugin is plain JavaScript that runs in the linter.
      if (specifier.endsWith("/lint")) continue;
      writeFileSync(join(project, "one.js"), `import "${specifier}";`);
      const { status, stderr } = spawnSync(command, [...args, "one.js"], { cwd: project });
      assert.match(String(stderr), new RegExp(`${message} ${kind} ${version}`, "i"), specifier);
      assert.equal(status, 1);
    }
  });
}

test("the manual states the least versions", () => {
  const page = readFileSync("docs/installing.md", "utf8");
  for (const [name, version] of Object.entries(LEAST_VERSIONS)) {
    assert.ok(page.includes(`${name} ${version.replace(/\.0$/, "")}`), name);
  }
});

// The first cannot watch a descriptor for hal, and the second can.
for (const koffi of ["koffi@2.12.0", "koffi@2.16.4"]) {
  test(`hal installs and works in a project that has ${koffi} and bindings-cpp 12`, () => {
    const project = projectWith(koffi, "@serialport/bindings-cpp@12.0.1");
    succeed(["npm", "ls", "--all"], project);
    const command = runner(...OLDER["least-node"]);
    runPart(command, project, "serial");
    runPart(command, project, "binding");
  });
}
