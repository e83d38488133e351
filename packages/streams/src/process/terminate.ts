import type { ChildProcess as HostProcess } from "node:child_process";
import type { EventEmitter } from "node:events";
import process from "node:process";
import { systemClock } from "@pendant/futures";
import type { Group } from "./group.ts";

/** How long members other than the leader, which cannot be waited for, get to die of SIGKILL. */
const AFTER_KILL_MS = 1000;
const LONGEST_PAUSE_MS = 64;

/** Ends a group with SIGTERM, and after `killAfter` ms with SIGKILL, and reaps its leader. */
export async function terminate(
  leader: HostProcess,
  group: Group,
  killAfter: number,
): Promise<void> {
  group.signal("SIGTERM");
  // A stopped process acts on SIGTERM only once it runs again.
  if (process.platform !== "win32") group.signal("SIGCONT");
  await untilEnded(leader, group, killAfter);
  const isDenied = group.signal("SIGKILL") === "denied";
  await untilEnded(leader, group, AFTER_KILL_MS);
  if (isDenied && !group.hasLeaderExited) {
    const message = `Cannot end ${leader.spawnfile} (EPERM): process ${leader.pid} belongs to ` +
      "another user, and is still running. Make it exit before it is disposed.";
    throw Object.assign(new Error(message), { code: "EPERM" });
  }
  while (!group.hasLeaderExited) await eventWithin(leader, "exit", AFTER_KILL_MS);
  group.forget();
  const watchdog = group.endingWatchdog;
  if (watchdog !== undefined) await eventWithin(watchdog, "close", AFTER_KILL_MS);
}

/** Only the leader's end is announced, so the other members are polled. */
async function untilEnded(leader: HostProcess, group: Group, ms: number): Promise<void> {
  const deadline = systemClock.now() + ms;
  for (let pause = 1; !group.isEmpty(); pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    const left = deadline - systemClock.now();
    if (left <= 0 || group.hasOnlyZombies) return;
    if (pause >= LONGEST_PAUSE_MS / 8) group.checkForZombies();
    await eventWithin(leader, "exit", Math.min(pause, left));
  }
}

/** Resolves at the next `event` or after `ms`, and keeps this program alive until then. */
export function eventWithin(emitter: EventEmitter, event: string, ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      clearTimeout(timer);
      emitter.off(event, done);
      resolve();
    };
    const timer = setTimeout(done, ms);
    emitter.on(event, done);
  });
}
