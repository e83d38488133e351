// The runtimes of scripts/runtimes/package.json, which pins them for Linux on x86_64 and aarch64.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";
import { LEAST_VERSIONS } from "../packages/futures/src/least-versions.ts";

const FOLDER = join(import.meta.dirname!, "runtimes");

/** The supported ones. */
export const OLDER = {
  "least-deno": ["deno", LEAST_VERSIONS.Deno],
  "least-bun": ["bun", LEAST_VERSIONS.Bun],
  "least-node": ["node", LEAST_VERSIONS.Node],
  node22: ["node", "22.24.0"],
  node24: ["node", "24.24.0"],
} as const;

/**
 * Those that `npm test` takes. Node 22.12 cannot strip types, and the `node:test` of Bun 1.2 passes
 * an async test that fails.
 */
export const TESTABLE: readonly string[] = ["least-deno", "node22", "node24"];

/** Those that Pendant must refuse. */
export const TOO_OLD = [
  ["deno", "2.4.4"],
  ["bun", "1.2.22"],
  ["node", "20.19.0"],
  ["node", "22.2.0"],
] as const;

let isInstalled = false;

/** The path of a pinned runtime. The first call installs them all, unless that has been done. */
export function commandOf(kind: string, version: string): string {
  if (!isInstalled) execFileSync(process.execPath, ["../setup.mjs"], { cwd: FOLDER });
  isInstalled = true;
  const folder = join(FOLDER, "node_modules", `${kind}-${version}-${process.arch}`);
  return join(folder, kind === "deno" ? "" : "bin", kind);
}

/** One of `OLDER`, with the environment in which it can run Pendant's sources. */
export function olderRuntime(
  name: keyof typeof OLDER,
): { kind: string; command: string; env: Record<string, string> } {
  const [kind, version] = OLDER[name];
  // In the environment, it reaches the programs that a test starts too.
  const hook = { NODE_OPTIONS: `--import=${pathToFileURL(join(FOLDER, "lower-using.mjs"))}` };
  return { kind, command: commandOf(kind, version), env: name === "node22" ? hook : {} };
}
