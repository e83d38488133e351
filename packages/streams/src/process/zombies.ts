// A process that has ended stays in its group until its parent reaps it, which the init of a
// container may never do. Only Linux's /proc tells such a process from a live one.
import { execFile } from "node:child_process";
import { readdir, readFile } from "node:fs/promises";
import process from "node:process";
import { setTimeout } from "node:timers";
import { promisify } from "node:util";
import { IS_DENO } from "../endpoints/host.ts";
import { isPermitted } from "../permissions.ts";

const PRINT_STATS =
  'for f in /proc/[0-9]*/stat; do read -r s <"$f" && printf "%s\\n" "$s"; done; :';

/** How long the result of one look is used, so that looking takes little of the time. */
const REST_MS = 100;

/** Groups that end together share one look. What it finds cannot go stale: the dead stay dead. */
let looking: Promise<Set<number>> | undefined;

/** The groups in which every process has ended. It has none where that cannot be seen. */
export function groupsOfZombies(): Promise<Set<number>> {
  return looking ??= look().catch(() => new Set<number>())
    .finally(() => setTimeout(() => looking = undefined, REST_MS).unref());
}

async function look(): Promise<Set<number>> {
  const [dead, alive] = [new Set<number>(), new Set<number>()];
  for (const stat of process.platform === "linux" ? await readStats() : []) {
    const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 3);
    (state === "Z" ? dead : alive).add(Number(group));
  }
  return new Set([...dead].filter((group) => !alive.has(group)));
}

async function readStats(): Promise<string[]> {
  try {
    if (isPermitted({ name: "read", path: "/proc" })) return await readStatFiles();
  } catch (error) {
    if (!IS_DENO) throw error;
  }
  // Deno opens /proc only under --allow-all, but a program that may signal groups may start a shell.
  const options = { env: {}, maxBuffer: Infinity };
  return (await promisify(execFile)("/bin/sh", ["-c", PRINT_STATS], options)).stdout.split("\n");
}

/** One at a time, so that it takes one descriptor and one of the runtime's threads. */
async function readStatFiles(): Promise<string[]> {
  const stats = [await readFile("/proc/self/stat", "latin1")];
  for (const pid of (await readdir("/proc")).filter((name) => /^\d+$/.test(name))) {
    stats.push(await readFile(`/proc/${pid}/stat`, "latin1").catch(unlessGone));
  }
  return stats;
}

function unlessGone(error: NodeJS.ErrnoException): string {
  if (error.code === "ENOENT" || error.code === "ESRCH") return "";
  throw error;
}
