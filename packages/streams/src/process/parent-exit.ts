// A child in a group of its own gets no Ctrl-C from the terminal, and would outlive this program.
// Listening for signals would change how the program responds to them, and would miss SIGKILL and
// crashes. So while there are groups, one small process waits for the end of a pipe from this one.
import { type ChildProcess as HostProcess, spawn } from "node:child_process";
import process from "node:process";
import type { Referenced } from "../endpoints/node-stream.ts";
import { bunFlush } from "./input-sink.ts";

/** Keeps a list by lines of `+ ID` and `- ID`, and kills the groups on it when its input ends. */
const WATCHDOG = `
while read -r change id; do
  if [ "$change" = + ]; then all="$all -$id "; else all="\${all%% -$id *}\${all#* -$id }"; fi
done
kill -s KILL -- $all`;

const kills = new Set<() => void>();
const groups = new Set<number>();
let watchdog: HostProcess | undefined;

/**
 * Sees to it that a child ends with this program: by `kill` at an orderly exit, and if it has a
 * `group`, however the end comes. Gives the function that calls this off, which in turn gives the
 * watchdog if that has been told to end.
 */
export function endWithParent(
  kill: () => void,
  group: number | undefined,
): () => HostProcess | undefined {
  if (kills.size === 0) process.on("exit", killAll);
  kills.add(kill);
  if (group !== undefined) watch(group);
  return () => {
    kills.delete(kill);
    if (kills.size === 0) process.off("exit", killAll);
    return group === undefined ? undefined : unwatch(group);
  };
}

function killAll(): void {
  for (const kill of kills) kill();
}

function watch(group: number): void {
  groups.add(group);
  const added = watchdog === undefined ? [...groups] : [group];
  watchdog ??= startWatchdog();
  tell(added.map((id) => `+ ${id}\n`).join(""));
}

function unwatch(group: number): HostProcess | undefined {
  groups.delete(group);
  if (groups.size > 0) return void tell(`- ${group}\n`);
  const ended = watchdog;
  watchdog = undefined;
  ended?.kill("SIGKILL");
  return ended;
}

/** The lines must leave at once, since this program may be killed before its next turn. */
function tell(lines: string): void {
  const input = watchdog?.stdin;
  input?.write(lines);
  if (input) bunFlush(input)?.();
}

/** Gives nothing if it cannot start, as in an image with no shell. The next open tries again. */
function startWatchdog(): HostProcess | undefined {
  let started: HostProcess;
  try {
    started = spawn("/bin/sh", ["-c", WATCHDOG, "pendant-watchdog"], {
      cwd: "/",
      env: {},
      stdio: ["pipe", "ignore", "ignore"],
      detached: true,
    });
  } catch {
    return undefined;
  }
  const forget = (): void => void (watchdog === started && (watchdog = undefined));
  started.on("error", forget).on("exit", forget);
  // On Deno, `unref` throws for a process that has not started.
  if (started.pid === undefined) return undefined;
  started.unref();
  (started.stdin!.on("error", () => {}) as Referenced).unref?.();
  return started;
}
