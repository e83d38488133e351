import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import process from "node:process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

/** The runtime that this suite is running on. */
export const runtime: "deno" | "bun" | "node" = "Deno" in globalThis
  ? "deno"
  : "Bun" in globalThis
  ? "bun"
  : "node";

const FLAGS = {
  deno: ["run", "--allow-all", "--v8-flags=--expose-gc"],
  bun: ["--conditions=pendant-source", "--expose-gc"],
  node: ["--conditions=pendant-source", "--expose-gc", "--disable-warning=ExperimentalWarning"],
};

/** The command that runs a program on the same runtime, from source, with `gc()` exposed. */
export function commandFor(file: URL): string[] {
  return [process.execPath, ...FLAGS[runtime], fileURLToPath(file)];
}

/** Starts a program by `commandFor`. */
export function startProgram(file: URL, args: string[] = []): ChildProcessWithoutNullStreams {
  return spawn(process.execPath, [...commandFor(file).slice(1), ...args], {
    env: { ...process.env, NO_COLOR: "1" },
    timeout: 50_000,
    killSignal: "SIGKILL",
  });
}

/** How a program ended. */
export interface Ending {
  /** Its exit code, or the signal that ended it. */
  code: number | string;
  stdout: string;
  stderr: string;
}

/** Runs a program on the same runtime until it exits by itself. */
export async function runProgram(file: URL, args: string[] = []): Promise<Ending> {
  const child = startProgram(file, args);
  child.stdin.end();
  const [stdout, stderr, [code, signal]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code: code ?? signal, stdout, stderr };
}
