// Whether a write blocks is a property of the open file, which a child that inherits it shares. Node
// turns blocking on for the child, after which a full pipe would stop this program's event loop too.
import type { ChildProcess as HostProcess, StdioOptions } from "node:child_process";
import { closeSync, constants, fstatSync, openSync } from "node:fs";
import process from "node:process";
import { IS_BUN, IS_DENO } from "../endpoints/host.ts";
import type { Stdio } from "./options.ts";

/** How many running children share standard output, and standard error. */
const sharers: Record<number, number> = { 1: 0, 2: 0 };

/** Starts a child with `spawn`, so that what it inherits does not leave this program blocking. */
export function spawnWithStdio(
  stdio: readonly Stdio[],
  spawn: (stdio: StdioOptions) => HostProcess,
): HostProcess {
  if (IS_DENO || IS_BUN || process.platform === "win32") return spawn([...stdio]);
  const given = stdio.map((kind, fd) => kind === "inherit" && fd > 0 ? reopen(fd) ?? kind : kind);
  try {
    const child = spawn(given);
    for (const fd of [1, 2]) if (given[fd] === "inherit" && child.pid) unblockAfter(child, fd);
    return child;
  } finally {
    for (const fd of given) if (typeof fd === "number") closeSync(fd);
  }
}

/** Linux can open a pipe a second time, which gives the child a mode of its own. */
function reopen(fd: number): number | undefined {
  try {
    if (process.platform !== "linux" || !fstatSync(fd).isFIFO()) return undefined;
    return openSync(`/proc/self/fd/${fd}`, constants.O_WRONLY | constants.O_NONBLOCK);
  } catch {
    // It is another user's, or has no reader.
    return undefined;
  }
}

/** What has to be shared, as a socket does, blocks only until its last child has exited. */
function unblockAfter(child: HostProcess, fd: number): void {
  sharers[fd]++;
  child.once("exit", () => {
    const stream = fd === 1 ? process.stdout : process.stderr;
    if (--sharers[fd] > 0 || stream.isTTY) return;
    (stream as { _handle?: { setBlocking?(isOn: boolean): void } })._handle?.setBlocking?.(false);
  });
}
