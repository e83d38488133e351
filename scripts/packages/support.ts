import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { olderRuntime } from "../older-runtimes.ts";
import { LAYERS, readManifest } from "../workspace.ts";

/** Runs a command, which must succeed, and gives its output. */
export function succeed([command, ...args]: string[], cwd = "."): string {
  const options = { cwd, encoding: "utf8", timeout: 600_000, killSignal: "SIGKILL" } as const;
  const { status, stdout, stderr, error } = spawnSync(command, args, options);
  assert.equal(status, 0, `${command} ${args.join(" ")}: ${error ?? ""}\n${stdout}${stderr}`);
  return stdout;
}

/** An empty project outside the checkout, which is removed after the tests. */
export function newProject(): string {
  const project = mkdtempSync(join(tmpdir(), "pendant-"));
  after(() => rmSync(project, { recursive: true }));
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }');
  return project;
}

export function install(project: string, ...packages: string[]): void {
  succeed(["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages], project);
}

/** The path of an older Node. */
export function olderNode(major: 22 | 24): string {
  return olderRuntime(`node${major}`).command;
}

/** A tool at the version that the checkout uses, as `npm install` takes it. */
export function pinned(name: string): string {
  return `${name}@${readManifest("package.json").devDependencies![name]}`;
}

/** Packs the built packages as `npm publish` would, and gives the tarballs. */
export function pack(): string[] {
  const folder = newProject();
  const workspaces = LAYERS.map((layer) => `--workspace=packages/${layer}`);
  succeed(["npm", "pack", `--pack-destination=${folder}`, ...workspaces]);
  return readdirSync(folder).filter((name) => name.endsWith(".tgz")).map((name) =>
    join(folder, name)
  );
}

/** Puts the user's programs in a project. */
export function addPrograms(project: string): void {
  cpSync("scripts/packages/programs", project, { recursive: true });
}
