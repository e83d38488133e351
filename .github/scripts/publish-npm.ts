// Publishes every package to npm, each after those that it depends on. Arguments such as
// --dry-run go to `npm publish`. It writes the repository's address into the manifests.
import { execFileSync, spawnSync } from "node:child_process";
import { globSync } from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import { readManifest } from "../../scripts/workspace.ts";

const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = process.env;
if (!server || !repository) {
  console.error("Set GITHUB_SERVER_URL and GITHUB_REPOSITORY, as GitHub Actions does.");
  process.exit(2);
}

const left = new Map(
  globSync("packages/*/package.json").map((path) => [readManifest(path).name, path]),
);

function publish(name: string): void {
  const path = left.get(name);
  if (path === undefined) return;
  left.delete(name);
  const { version, dependencies, peerDependencies } = readManifest(path);
  Object.keys({ ...dependencies, ...peerDependencies }).forEach(publish);

  // A run that broke off can be started again, and npm takes each version only once.
  const found = spawnSync("npm", ["view", `${name}@${version}`, "version"], { encoding: "utf8" });
  if (found.stdout.trim() === version) return console.log(`${name}@${version} is on npm already.`);

  const npm = (...args: string[]): unknown =>
    execFileSync("npm", [...args, "--workspace", name], { stdio: "inherit" });
  // npm accepts a provenance statement only from the repository that the manifest names.
  npm(
    "pkg",
    "set",
    "repository.type=git",
    `repository.url=git+${server}/${repository}.git`,
    `repository.directory=${dirname(path)}`,
  );
  // npm refuses a prerelease that has no tag, lest it become what `npm install` gives.
  const tag = /^[\d.]+-/.test(version) ? "next" : "latest";
  npm("publish", "--access", "public", "--tag", tag, ...process.argv.slice(2));
}

[...left.keys()].sort().forEach(publish);
