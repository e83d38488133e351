import type { ChildProcess as HostProcess } from "node:child_process";
import { constants } from "node:os";
import {
  cleanupWait,
  type Condition,
  type Future,
  FutureList,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  type Result,
  unwrap,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { Reader } from "../reader.ts";
import { Writer } from "../writer.ts";
import { ErrorSource } from "./error-source.ts";
import { Group } from "./group.ts";
import { InputSink } from "./input-sink.ts";
import type { Settings, Signal } from "./options.ts";
import { OutputSource } from "./output-source.ts";
import { terminate } from "./terminate.ts";

/** How a process ended. One of the two is `null`. */
export interface ExitStatus {
  /** Its exit code, unless a signal ended it. */
  readonly code: number | null;
  /** The signal that ended it. */
  readonly signal: Signal | null;
}

/**
 * A program that `openProcess` has started. What it wrote can be read after it has exited, and
 * after its disposal. It keeps this program alive only while something waits for it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { type ChildProcess, openProcess } from "@pendant/streams/process";
 *
 * await using child: ChildProcess = await openProcess("sleep", ["60"]);
 * child.kill("SIGTERM");
 * assert.deepEqual(await child.wait(), { code: null, signal: "SIGTERM" });
 * ```
 */
export class ChildProcess implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** Its process id, which is also that of its group. */
  readonly pid: number;
  private readonly host: HostProcess;
  private readonly settings: Settings;
  private readonly group: Group;
  private readonly outputSource: OutputSource | null;
  private readonly errorSource: ErrorSource | null;
  private readonly pipes: { stdin: Writer | null; stdout: Reader | null; stderr: Reader | null };
  private readonly exitWaiters = new FutureList();
  private readonly disposalWaiters = new FutureList();
  private exitStatus: ExitStatus | undefined = undefined;
  private wasSignalled = false;
  private disposal: Result<void> | "running" | undefined = undefined;

  /** @internal */
  constructor(host: HostProcess, settings: Settings) {
    const { command, maxUnread, reading, writing } = settings;
    const { stdin, stdout, stderr } = host;
    this.pid = host.pid!;
    this.host = host;
    this.settings = settings;
    this.group = new Group(host, settings.hasGroup);
    this.outputSource = stdout &&
      new OutputSource(host, stdout, `the stdout of ${command}`, maxUnread);
    this.errorSource = stderr &&
      new ErrorSource(host, stderr, `the stderr of ${command}`, maxUnread);
    this.pipes = {
      stdin: stdin && new Writer(new InputSink(stdin, command), writing),
      stdout: this.outputSource && new Reader(this.outputSource, reading),
      stderr: this.errorSource && new Reader(this.errorSource, reading),
    };
    host.on("exit", (code, signal) => {
      this.exitStatus = Object.freeze({ code, signal });
      this.exitWaiters.resolveAll();
    });
    host.unref();
  }

  /**
   * Its input. Close it to give the program an end. Once the program has exited or closed its
   * input, writing throws a `StreamError` with the `code` `EPIPE`. As with any pipe, bytes that
   * reached the pipe and were never read go unnoticed.
   */
  get stdin(): Writer {
    return this.pipes.stdin ?? notPiped("stdin");
  }

  /**
   * Its output. When `maxUnread` bytes are unread, the program waits. It finishes when the last
   * process that holds the pipe has closed it, which may be after `wait()`.
   *
   * A last line with no ending is a `fragment` if a signal ended the program. To tell, that line
   * waits for the exit, for 0.6 s at most. Otherwise only `wait()` says whether the output is
   * complete.
   *
   * Closing it makes the program's next write fail. On Deno that is by SIGPIPE, as in a shell's
   * pipeline. On Node and Bun it can be `ECONNRESET`, which many programs report.
   */
  get stdout(): Reader {
    return this.pipes.stdout ?? notPiped("stdout");
  }

  /**
   * Its error output. When `maxUnread` bytes have stayed unread for a second, the oldest lines are
   * dropped, and a line in their place says how many bytes they had. Closing it discards whatever
   * the program writes there.
   */
  get stderr(): Reader {
    return this.pipes.stderr ?? notPiped("stderr");
  }

  /** How many bytes of `stderr` have been dropped unread. */
  get droppedStderr(): number {
    return this.errorSource?.dropped ?? 0;
  }

  /** How it ended, or `undefined` while it runs. */
  get status(): ExitStatus | undefined {
    return this.exitStatus;
  }

  /**
   * Waits until the program itself has exited, whatever its code. Any number may wait.
   *
   * Cancel safety: dropping the future leaves the program running.
   */
  wait(): Future<ExitStatus> {
    const { host, exitWaiters: waiters, outputSource, settings: { command } } = this;
    const exit: Condition<ExitStatus> = {
      waiters,
      get reason(): string {
        return `${command} to exit${outputSource?.isFull ? ", with its stdout full" : ""}`;
      },
      check: (): Poll<ExitStatus> => this.exitStatus ?? (host.ref(), PENDING),
      left: (): void => void (waiters.isEmpty && host.unref()),
    };
    return waitUntil(exit);
  }

  /**
   * Sends a signal to the program and the rest of its group. Gives false if none of them is left.
   * @throws {UsageError} if there is no such signal.
   * @throws an error with the `code` `EPERM`, if they belong to another user.
   */
  kill(signal: Signal = "SIGTERM"): boolean {
    if (!Object.hasOwn(constants.signals, signal)) {
      throw new UsageError(`kill takes a signal's name, such as "SIGTERM", not ${String(signal)}.`);
    }
    this.wasSignalled = true;
    const outcome = this.group.signal(signal);
    if (outcome !== "denied") return outcome === "sent";
    const message = `Cannot signal ${this.settings.command} (EPERM): it belongs to another user.`;
    throw Object.assign(new Error(message), { code: "EPERM" });
  }

  /**
   * Ends the whole group with SIGTERM, and after `killAfter` with SIGKILL, reaps the program and
   * closes the pipes. Input that has not been sent is dropped. It also sends SIGCONT, in case the
   * group is stopped. It runs on real time.
   *
   * If a daemon that has left the group still holds a pipe, or the program writes 2 MiB beyond
   * `maxUnread` as it ends, a read that reaches the cut throws `StreamError`.
   *
   * A member that has ended and that nobody reaps, as in a container with no init, causes no delay
   * on Linux. Elsewhere, and on Deno with neither `/bin/sh` nor `--allow-all`, it counts as running
   * until `killAfter` and a second more have passed.
   *
   * If the program has become another user's and cannot be signalled, this throws `EPERM`.
   *
   * Cancel safety: it starts at the call, and goes on if the future is dropped.
   * @throws the `EPIPE` of `stdin`, if the program left input unread by itself and no call threw it.
   */
  [Symbol.asyncDispose](): Future<void> {
    if (this.disposal === undefined) {
      this.disposal = "running";
      const settle = (result: Result<void>): void => {
        this.disposal = result;
        this.disposalWaiters.resolveAll();
      };
      this.end().then(
        (value) => settle({ ok: true, value }),
        (error) => settle({ ok: false, error }),
      );
    }
    return cleanupWait(waitUntil({
      waiters: this.disposalWaiters,
      reason: `${this.settings.command} to be ended`,
      check: (): Poll<void> => {
        const { disposal } = this;
        if (typeof disposal !== "object") return PENDING;
        this.disposal = { ok: true, value: undefined };
        return unwrap(disposal);
      },
    }));
  }

  private async end(): Promise<void> {
    const { stdin } = this.pipes;
    const sources = [this.outputSource, this.errorSource].filter((source) => source !== null);
    for (const source of sources) source.drain(!this.group.isEmpty());
    try {
      if (!this.wasSignalled) stdin?.output.throwIfUnreported();
    } finally {
      // The signal goes first, or the program could take input that was cut short for the whole.
      const terminated = terminate(this.host, this.group, this.settings.killAfter);
      stdin?.abort();
      await terminated.finally(() => Promise.all(sources.map((source) => source.release())));
    }
  }
}

function notPiped(name: string): never {
  throw new UsageError(`This process has no ${name} to use. Open it with { ${name}: "pipe" }.`);
}
