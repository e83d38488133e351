// CAN interfaces for the guest's tests, each of which lasts until its scope ends.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { fromPromise, type Scope } from "@pendant/task";
import { until } from "./guest.ts";

/** Runs commands. Busybox's shell would take its own `ip` and `tc`, so those need their paths. */
export function shell(...commands: string[]): void {
  execFileSync("sh", ["-ec", commands.join("\n").replace(/^(ip|tc) /gm, "/sbin/$1 ")]);
}

/** Where the program under test is, and the far end of its wire. */
export interface Wire {
  readonly near: string;
  readonly far: string;
  plugIn(): void;
  unplug(): void;
}

function wireIn(s: Scope, near: string, far: string, setUp: string[]): Wire {
  const plugIn = () => shell(...setUp, `ip link set ${near} up`, `ip link set ${far} up`);
  const unplug = () => existsSync(`/sys/class/net/${near}`) && shell(`ip link delete ${near}`);
  plugIn();
  s.defer(() => void unplug());
  return { near, far, plugIn, unplug };
}

/** An interface with no queue, which carries FD. */
export function vcanIn(s: Scope): Wire {
  return wireIn(s, "vcan0", "vcan0", ["ip link add vcan0 mtu 72 type vcan"]);
}

/** A pair of classic interfaces. The near one queues ten frames, and sends so many a second. */
export function queuedIn(s: Scope, framesPerSecond: number): Wire {
  return wireIn(s, "can0", "can1", [
    "ip link add can0 mtu 16 type vxcan peer name can1 mtu 16",
    queueCommand(framesPerSecond),
  ]);
}

/** The command that sets the rate of that queue. A classic frame counts as 16 bytes. */
export function queueCommand(framesPerSecond: number): string {
  return `tc qdisc replace dev can0 root tbf rate ${16 * framesPerSecond}bps burst 64 limit 160`;
}

/** Waits until a socket on the interface takes every frame, or those of one standard id. */
export function listening(name: string, list: "all" | "sff") {
  // An interface with no socket is listed with a colon.
  const path = `/proc/net/can/rcvlist_${list}`;
  return fromPromise(until(() => readFileSync(path, "utf8").includes(`${name} `)));
}

/** Starts a program, which is killed when the scope ends. Gives what it printed once it has exited. */
export function startIn(s: Scope, command: string): Promise<string> {
  const child = spawn("sh", ["-c", command], { stdio: ["ignore", "pipe", "inherit"] });
  s.defer(() => void child.kill("SIGKILL"));
  return Promise.all([text(child.stdout), once(child, "close")]).then(([output]) => output);
}
