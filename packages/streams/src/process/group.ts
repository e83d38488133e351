import type { ChildProcess as HostProcess } from "node:child_process";
import process from "node:process";
import { clearInterval, setInterval } from "node:timers";
import { codeOf } from "../endpoints/host.ts";
import type { Signal } from "./options.ts";
import { endWithParent } from "./parent-exit.ts";
import { isPermitted } from "../permissions.ts";
import { groupsOfZombies } from "./zombies.ts";

/** How often a group that has outlived its leader is checked. */
const WATCH_MS = 1000;

/**
 * A process and, if it leads a group, the other members. The system may reuse the group's number
 * once all of them have gone, so a group that has been seen empty is never signalled again.
 */
export class Group {
  /** Whether the leader has ended and been reaped. */
  hasLeaderExited = false;
  /** Whether the other members are known to have ended, and only wait for init to reap them. */
  hasOnlyZombies = false;
  /** The watchdog, if this was the last group that it watched. It is ending too. */
  endingWatchdog: HostProcess | undefined = undefined;
  private readonly leader: HostProcess;
  private readonly pid: number;
  private readonly hasMembers: boolean;
  private readonly stopGuarding: () => HostProcess | undefined;
  private isGone = false;
  private watch: ReturnType<typeof setInterval> | undefined = undefined;

  constructor(leader: HostProcess, hasMembers: boolean) {
    this.leader = leader;
    this.pid = leader.pid!;
    this.hasMembers = hasMembers;
    this.stopGuarding = endWithParent(
      () => this.signal("SIGKILL"),
      hasMembers ? this.pid : undefined,
    );
    leader.on("exit", () => {
      this.hasLeaderExited = true;
      if (!this.isEmpty()) this.watch = setInterval(() => this.isEmpty(), WATCH_MS).unref();
    });
  }

  /** Signals every member. `"denied"` means that all of them belong to another user. */
  signal(signal: Signal): "sent" | "gone" | "denied" {
    if (this.isEmpty()) return "gone";
    if (this.hasMembers) return send(-this.pid, signal);
    if (isPermitted({ name: "run" })) return send(this.pid, signal);
    // Deno's `kill` sends one signal only, and reports it as the cause of any exit.
    const isSent = this.leader.kill(signal as NodeJS.Signals);
    Object.assign(this.leader, { killed: false, signalCode: null });
    return isSent ? "sent" : "gone";
  }

  /** Whether the leader has been reaped, and nothing else is left that could be signalled. */
  isEmpty(): boolean {
    if (this.isGone || !this.hasLeaderExited) return this.isGone;
    // A process with the reaped leader's number shows that the number has been reused.
    const isLeft = this.hasMembers && send(-this.pid, 0) === "sent" && send(this.pid, 0) === "gone";
    if (!isLeft) this.forget();
    return this.isGone;
  }

  /** Looks, in the background, whether every member has ended. If so it sets `hasOnlyZombies`. */
  checkForZombies(): void {
    if (!this.hasLeaderExited) return;
    void groupsOfZombies().then((groups) => this.hasOnlyZombies ||= groups.has(this.pid));
  }

  /** Sends no more signals. */
  forget(): void {
    if (this.isGone) return;
    this.isGone = true;
    clearInterval(this.watch);
    this.endingWatchdog = this.stopGuarding()?.once("close", () => this.endingWatchdog = undefined);
  }
}

function send(target: number, signal: Signal | 0): "sent" | "gone" | "denied" {
  try {
    process.kill(target, signal);
    return "sent";
  } catch (error) {
    if (codeOf(error) === "ESRCH") return "gone";
    if (codeOf(error) === "EPERM") return "denied";
    throw error;
  }
}
