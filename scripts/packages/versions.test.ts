// The packed packages on the oldest runtimes that they support, and beside older optional packages.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { LEAST_VERSIONS } from "../../packages/futures/src/least-versions.ts";
import { commandOf, OLDER, TOO_OLD } from "../older-runtimes.ts";
import { entryPoints, LAYERS } from "../workspace.ts";
import { install, newProject, pack, pinned, succeed } from "./support.ts";

const SUITE = "scripts/packages/short-suite";
const PARTS = ["tasks", "serial", "sockets", "tls", "processes", "workers"];
const tarballs = pack();

function projectWith(...packages: string[]): string {
  const project = newProject();
  install(project, ...packages);
  install(project, ...tarballs);
  cpSync(SUITE, project, { recursive: true });
  return project;
}

function runner(kind: string, version: string): string[] {
  return [commandOf(kind, version), ...kind === "deno" ? ["run", "--allow-all"] : []];
}

/** A program that ends early can still exit with 0, so each says when it has passed. */
function runPart(command: string[], project: string, part: string): void {
  assert.equal(
    succeed(["timeout", "--signal=KILL", "120", ...command, `${part}.js`], project),
    "passed\n",
  );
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

// Deno gives Node's globals only to npm packages, and JSR serves the sources.
for (const part of PARTS) {
  test(`the least Deno, on the sources: ${part}`, () => {
    runPart(runner(...OLDER["least-deno"]), project, resolve(SUITE, part));
  });
}

for (const [kind, version] of TOO_OLD) {
  test(`${kind} ${version} is refused by every package, with the versions that work`, () => {
    const [command, ...args] = runner(kind, version);
    const message = `Pendant needs at least Deno 2.5.0, Bun 1.2.23 or Node 22.12.0, and this is`;
    for (const specifier of LAYERS.map((layer) => `@pendant/${layer}`)) {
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
