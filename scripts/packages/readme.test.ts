// The README's first command and its first example, as a newcomer runs them from a fresh clone.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { appendFileSync, globSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import process from "node:process";
import { before, test } from "node:test";
import { commandOf } from "../older-runtimes.ts";
import { newProject, succeed } from "./support.ts";

const readme = readFileSync("README.md", "utf8");
const firstBlock = (language: string): string =>
  readme.split(`\`\`\`${language}\n`)[1].split("```")[0];
const [clone, project] = [newProject(), newProject()];

/** Runs the command as on a machine that has Node 20 and npm, and none of the checkout's tools. */
function runCommand(): void {
  const others = process.env.PATH!.split(delimiter).filter((path) => !/node_modules/.test(path));
  const path = [dirname(commandOf("node", "20.19.0")), ...others].join(delimiter);
  const command = firstBlock("sh").replaceAll("/path/to/pendant", clone);
  const settings = [`PATH=${path}`, "npm_config_audit=false", "npm_config_prefer_offline=true"];
  succeed(["env", ...settings, "sh", "-ec", command], project);
}

before(() => {
  rmSync(join(clone, "package.json"));
  succeed(["git", "clone", resolve("."), clone]);
  runCommand();
  writeFileSync(join(project, "example.mts"), firstBlock("ts"));
});

for (const command of [["deno", "run", "-A"], ["bun"], ["node"]]) {
  test(`the example runs on what the command installs, with ${command[0]}`, () => {
    assert.match(succeed([...command, "example.mts"], project), /\S/);
  });
}

test("there is one copy of the core, and the clone is left clean", () => {
  assert.equal(globSync("**/@pendant/futures/package.json", { cwd: project }).length, 1);
  assert.equal(succeed(["git", "status", "--short"], clone), "");
});

test("running the command again installs what has changed in the clone", () => {
  appendFileSync(join(clone, "packages/serialport/README.md"), "A later change.\n");
  runCommand();
  const installed = join(project, "node_modules/@pendant/serialport/README.md");
  assert.match(readFileSync(installed, "utf8"), /A later change/);
});

test("packing into the clone itself is refused", () => {
  const { status, stderr } = spawnSync("node", ["scripts/pack.mjs"], { cwd: clone });
  assert.match(String(stderr), /your own project/);
  assert.equal(status, 2);
});

test("the project installs again once the clone has gone", () => {
  rmSync(join(clone, "packages"), { recursive: true });
  succeed(["npm", "ci", "--prefer-offline", "--no-audit"], project);
  assert.match(succeed(["node", "example.mts"], project), /\S/);
});
