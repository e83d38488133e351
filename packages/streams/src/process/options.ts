import process from "node:process";
import { fileURLToPath } from "node:url";
import { checkChoice, checkDelay, checkOptions, UsageError } from "@pendant/futures";
import {
  checkLength,
  describe,
  DUPLEX_KEYS,
  type DuplexOptions,
  MIB,
  pick,
  type ReaderOptions,
  splitOptions,
  type WriterOptions,
} from "../options.ts";

/** The name of a signal, such as `"SIGTERM"`. */
export type Signal = `SIG${string}`;

/** Where a standard stream leads: to this program, to this program's own stream, or nowhere. */
export type Stdio = "pipe" | "inherit" | "ignore";

/** How to start a process and end it. The options of a `Duplex` apply to its three pipes. */
export interface ProcessOptions extends DuplexOptions {
  /** Its working directory. By default, this program's. */
  readonly cwd?: string | URL;
  /** Variables to add to this program's own. `undefined` removes one. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Gives it only the variables in `env`. */
  readonly clearEnv?: boolean;
  /** Where its input comes from. `"pipe"` by default. */
  readonly stdin?: Stdio;
  /** Where its output goes. `"pipe"` by default. */
  readonly stdout?: Stdio;
  /** Where its error output goes. `"pipe"` by default. */
  readonly stderr?: Stdio;
  /** How many bytes of `stdout`, and of `stderr`, are kept until they are read. 4 MiB by default. */
  readonly maxUnread?: number;
  /**
   * How many milliseconds disposal leaves between SIGTERM and SIGKILL. 5,000 by default. Keep it
   * under the grace period of the task.
   */
  readonly killAfter?: number;
  /**
   * Whether it leads a process group of its own, so that signals reach whatever it starts. True by
   * default. With false it can open this program's terminal, and only it is signalled. Ctrl-Z does
   * not stop a child that has a group of its own.
   */
  readonly group?: boolean;
}

/** A checked call of `openProcess`, with the defaults filled in. */
export interface Settings {
  readonly command: string;
  readonly args: readonly string[];
  readonly cwd: string | undefined;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly clearEnv: boolean;
  readonly stdio: [Stdio, Stdio, Stdio];
  readonly maxUnread: number;
  readonly killAfter: number;
  readonly hasGroup: boolean;
  readonly reading?: ReaderOptions;
  readonly writing?: WriterOptions;
}

const KEYS = [
  "cwd",
  "env",
  "clearEnv",
  "stdin",
  "stdout",
  "stderr",
  "maxUnread",
  "killAfter",
  "group",
  ...DUPLEX_KEYS,
] as const;

/** Checks the arguments of `openProcess`, and copies them. */
export function settingsOf(
  command: string,
  args: readonly string[],
  options: ProcessOptions | undefined,
): Settings {
  if (checkText(command, "The command") === "") throw new UsageError("The command is empty.");
  if (!Array.isArray(args)) {
    throw new UsageError(
      `openProcess takes an array of arguments, not ${describe(args)}: ` +
        'openProcess("ls", ["-l"], options).',
    );
  }
  checkOptions(options, KEYS, "openProcess");
  const { cwd, env = {}, clearEnv = false, group = true } = options ?? {};
  const stdio = (name: "stdin" | "stdout" | "stderr"): Stdio =>
    checkChoice(options?.[name] ?? "pipe", name, ["pipe", "inherit", "ignore"]);
  return {
    command,
    args: Array.from(args, (arg, i) => checkText(arg, `args[${i}]`)),
    cwd: cwd instanceof URL ? fileURLToPath(cwd) : cwd === undefined ? cwd : checkText(cwd, "cwd"),
    env: checkEnv(env),
    clearEnv: checkChoice(clearEnv, "clearEnv", [true, false]),
    stdio: [stdio("stdin"), stdio("stdout"), stdio("stderr")],
    maxUnread: checkLength(options?.maxUnread ?? 4 * MIB, "maxUnread", 1),
    killAfter: checkDelay(options?.killAfter ?? 5000, "killAfter", 0),
    hasGroup: checkChoice(group, "group", [true, false]) && process.platform !== "win32",
    ...splitOptions(pick(options, DUPLEX_KEYS), "openProcess"),
  };
}

function checkEnv(env: Settings["env"]): Settings["env"] {
  if (typeof env !== "object" || env === null || Symbol.iterator in env) {
    throw new UsageError(`env must be an object of names and values, not ${describe(env)}.`);
  }
  for (const [name, value] of Object.entries(env)) {
    if (!/^[^=]+$/.test(checkText(name, "A name in env"))) {
      throw new UsageError(`A name in env cannot be empty or contain "=", as "${name}" does.`);
    }
    if (value !== undefined) checkText(value, `env.${name}`);
  }
  return { ...env };
}

function checkText(text: string, name: string): string {
  if (typeof text !== "string") {
    throw new UsageError(`${name} must be a string, not ${describe(text)}.`);
  }
  if (text.includes("\0")) {
    throw new UsageError(`${name} contains a NUL, which no program can be given. Use stdin.`);
  }
  return text;
}
