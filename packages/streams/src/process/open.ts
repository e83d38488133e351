import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { devNull } from "node:os";
import process from "node:process";
import {
  type Context,
  Future,
  PENDING,
  type Poll,
  reportLateError,
  UsageError,
  Waker,
} from "@pendant/futures";
import { codeOf } from "../endpoints/host.ts";
import { ChildProcess } from "./child-process.ts";
import { spawnWithStdio } from "./inherit.ts";
import { type ProcessOptions, type Settings, settingsOf } from "./options.ts";
import { isPermitted } from "../permissions.ts";

/** The most descriptors that a start holds at once, with those of the watchdog. */
const DESCRIPTORS = 16;

/** A start succeeds within one poll, so a drop never finds a process. Only a failure comes later. */
class Starting extends Future<ChildProcess> {
  private readonly settings: Settings;
  private readonly waker = new Waker();
  private state: "new" | "failing" | "dropped" = "new";
  private error: unknown = undefined;

  constructor(settings: Settings) {
    super();
    this.settings = settings;
  }

  protected poll(cx: Context): Poll<ChildProcess> {
    const child = this.state === "new" ? this.start() : undefined;
    if (child !== undefined) return child;
    const { error } = this;
    this.error = undefined;
    if (error !== undefined) throw error;
    this.waker.store(cx, "a process to start");
    return PENDING;
  }

  protected override abandon(): void {
    this.state = "dropped";
    this.waker.clear();
    if (this.error !== undefined) reportLateError(this.error);
  }

  private start(): ChildProcess | undefined {
    const { settings } = this;
    const { command, args, cwd, stdio, hasGroup } = settings;
    if (hasGroup && !isPermitted({ name: "run" })) {
      throw new UsageError(
        `Cannot start ${command}: Deno signals a process group only under --allow-run with no ` +
          "list. Give that, or keep a list and pass { group: false } to end only the process itself.",
      );
    }
    const env = settings.clearEnv ? settings.env : { ...process.env, ...settings.env };
    this.state = "failing";
    try {
      checkDescriptors();
      const options = { cwd, env, detached: hasGroup };
      const child = spawnWithStdio(stdio, (stdio) => spawn(command, args, { ...options, stdio }));
      if (child.pid !== undefined) return new ChildProcess(child, settings);
      child.on("error", (error) => this.fail(error));
    } catch (error) {
      this.fail(error);
    }
  }

  private fail(cause: unknown): void {
    this.error = startError(cause, this.settings);
    if (this.state === "dropped") reportLateError(this.error);
    this.waker.wake();
  }
}

/** Throws `EMFILE` early: if they run out part way through a start, Node and Deno leak some. */
function checkDescriptors(): void {
  if (!isPermitted({ name: "read", path: devNull })) return;
  const held: number[] = [];
  try {
    while (held.length < DESCRIPTORS) held.push(openSync(devNull, "r"));
  } catch (error) {
    if (codeOf(error) === "EMFILE") throw error;
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
}

/** Gives the same message on each runtime, and tells a missing directory from a missing program. */
function startError(cause: unknown, { command, cwd }: Settings): unknown {
  const code = codeOf(cause);
  if (typeof code !== "string" || !/^E[A-Z0-9]+$/.test(code)) return cause;
  const mayBeCwd = /^(ENOENT|ENOTDIR)$/.test(code) && cwd !== undefined;
  const reason = mayBeCwd && !isPermitted({ name: "read", path: cwd })
    ? `there is no such program, or its cwd, ${cwd}, is not a directory`
    : mayBeCwd && isNoDirectory(cwd)
    ? `its cwd, ${cwd}, is not a directory`
    : code === "ENOENT"
    ? "there is no such program, or no interpreter for it" +
      (/\s/.test(command)
        ? ". No shell splits the command, so pass its arguments in the array"
        : "")
    : code === "EACCES"
    ? "it is not an executable file, or permission is denied"
    : code === "EMFILE"
    ? "too many files are open. Close something, or raise `ulimit -n`"
    : (cause as Error).message;
  const error = new Error(`Cannot start ${command} (${code}): ${reason}.`, { cause });
  return Object.assign(error, { code, path: command });
}

function isNoDirectory(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch {
    return true;
  }
}

/**
 * Starts a program, with no shell: each argument reaches it as it is. Disposing the result ends the
 * program and whatever it has started.
 *
 * Cancel safety: a future that is dropped has started nothing.
 * @throws an error with the system's `code`, such as `ENOENT`, if the program cannot be started.
 * @throws {UsageError} at the call, for a bad argument or option.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openProcess } from "@pendant/streams/process";
 *
 * await using child = await openProcess("echo", ["hello"]);
 * assert.deepEqual(await child.stdout.readAllText(), { status: "data", data: "hello\n" });
 * assert.equal((await child.wait()).code, 0);
 * ```
 */
export function openProcess(
  command: string,
  args: readonly string[] = [],
  options?: ProcessOptions,
): Future<ChildProcess> {
  return new Starting(settingsOf(command, args, options));
}
