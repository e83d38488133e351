// Programs that are bundled from the packed packages, and run with none of Pendant's files near.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { REQUEST } from "../../packages/hal/test/kernel/harness/requests.ts";
import { runScript } from "../../packages/hal/test/kernel/harness/run-script.ts";
import { needsProgram } from "../needs-program.ts";
import { commandOf, OLDER } from "../older-runtimes.ts";
import { readManifest, scratchFolder } from "../workspace.ts";
import { install, newProject, pack, pinned, succeed } from "./support.ts";

/** The flags of each format, and the `type` of the package that its files are put in. */
const FORMATS = { commonjs: [], module: ["--format=esm"] };
const OUTPUT = "HELLO 21.5";

const project = newProject();
const { esbuild } = readManifest("scripts/runtimes/package.json").dependencies!;
install(project, ...pack(), `esbuild@${esbuild}`);
cpSync("scripts/packages/bundle-programs", project, { recursive: true });

/** It has only koffi, which a Node without FFI needs beside a bundle. */
const device = newProject();
install(device, pinned("koffi"));

function bundle(type: string, ...entries: string[]): string {
  const folder = join(device, `${type}-${entries[0]}`);
  const flags = ["--bundle", "--platform=node", ...FORMATS[type], `--outdir=${folder}`];
  succeed(["node_modules/.bin/esbuild", ...entries, ...flags], project);
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type }));
  return folder;
}

function compile(bun: string, ...entries: string[]): string {
  const folder = newProject();
  succeed([bun, "build", "--compile", ...entries, "--outfile=program"], project);
  renameSync(join(project, "program"), join(folder, "program"));
  return folder;
}

const nodes = { "Node 26": "node", "the least Node": commandOf(...OLDER["least-node"]) };
for (const type of Object.keys(FORMATS)) {
  for (const [name, node] of Object.entries(nodes)) {
    test(`esbuild, ${type}, on ${name}: a serial program needs no settings, and has no pool`, () => {
      const folder = bundle(type, "serial.js");
      assert.equal(succeed([node, "serial.js"], folder), "hello\n");
      assert.doesNotMatch(readFileSync(join(folder, "serial.js"), "utf8"), /task\/dist\/worker/);
    });

    test(`esbuild, ${type}, on ${name}: workers need only the job module named`, () => {
      const folder = bundle(type, "edge.js", "jobs.js");
      assert.equal(succeed([node, "edge.js"], folder), `${OUTPUT}\n`);
      assert.match(readFileSync(join(folder, "edge.js"), "utf8"), /task\/dist\/worker/);
    });
  }

  test(`esbuild, ${type}: a job module without the serving side is told what to import`, () => {
    const folder = bundle(type, "edge.js");
    writeFileSync(join(folder, "jobs.js"), "");
    const { status, stderr } = spawnSync("node", ["edge.js"], { cwd: folder });
    assert.match(String(stderr), /could not load .* must import "@pendant\/task\/worker"/);
    assert.equal(status, 1);
  });
}

const buns = { Bun: "bun", "the least Bun": commandOf(...OLDER["least-bun"]) };
for (const [name, bun] of Object.entries(buns)) {
  test(`compiled by ${name}: a serial program needs no settings`, () => {
    assert.equal(succeed(["./program"], compile(bun, "serial.js")), "hello\n");
  });

  test(`compiled by ${name}: workers need only the job module named`, () => {
    assert.equal(succeed(["./program"], compile(bun, "edge.js", "jobs.js")), `${OUTPUT}\n`);
  });
}

test("Bun's bundle of a serial program has no pool", () => {
  const code = (entry: string): string => {
    succeed(["bun", "build", "--target=bun", entry, "--outfile=out.js"], project);
    return readFileSync(join(project, "out.js"), "utf8");
  };
  assert.doesNotMatch(code("serial.js"), /task\/dist\/worker/);
  assert.match(code("edge.js"), /task\/dist\/worker/);
});

const qemu = needsProgram(`qemu-system-${succeed(["uname", "-m"]).trim()}`);
test("each kind of bundle reaches a chip through Linux's I2C driver", qemu, async () => {
  const programs = {
    commonjs: [bundle("commonjs", "edge.js", "jobs.js"), "node edge.js"],
    module: [bundle("module", "edge.js", "jobs.js"), "node edge.js"],
    compiled: [compile("bun", "edge.js", "jobs.js"), "./program"],
  };
  // The guest sees only the checkout, and takes the bundles out of it before it runs them.
  using shared = scratchFolder();
  const script = Object.entries(programs).map(([name, [folder, command]]) => {
    cpSync(folder, join(shared.path, name), { recursive: true });
    return `cp -r /project/${shared.path}/${name} /tmp && cd /tmp/${name}\n` +
      `[ "$(${command} 20)" = "${OUTPUT} 1 2 3" ] && echo "${REQUEST}passed ${name}"\n`;
  });
  assert.deepEqual(await runScript(script.join(""), { isTimed: false }), Object.keys(programs));
});
