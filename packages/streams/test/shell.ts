import { spawn, spawnSync } from "node:child_process";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { needsProgram } from "../../../scripts/needs-program.ts";
import { runtime } from "../../../test-support/runtime.ts";

const FLAGS = runtime === "deno" ? ["run", "--allow-all"] : ["--conditions=pendant-source"];

/** Starts a program on this runtime, from a shell line in which "$@" stands for it. */
export function startInShell(line: string, file: URL, args: string[] = []) {
  const program = [process.execPath, ...FLAGS, fileURLToPath(file), ...args];
  return spawn("bash", ["-c", line, "-", ...program], { timeout: 50_000, killSignal: "SIGKILL" });
}

/** Like `startInShell`, with the line run as root in network and mount namespaces of its own. */
export function startIsolated(line: string, file: URL, args: string[] = []) {
  return startInShell(`exec unshare -rnm bash -c '${line}' - "$@"`, file, args);
}

/** The options of a test that uses `startIsolated`. */
export const NEEDS_NAMESPACES = {
  skip: process.platform !== "linux" && "needs Linux" || needsProgram("ip").skip ||
    spawnSync("unshare", ["-rnm", "true"]).status !== 0 && "namespaces are not permitted here",
};
