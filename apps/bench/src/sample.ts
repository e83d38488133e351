import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { AnyRow, Runtime } from "./row.ts";

const TIME_LIMIT_MS = 90_000;

/** What one process is to measure. */
export interface Job {
  readonly file: string;
  readonly row: string;
  readonly contender: string;
  readonly fromSource: boolean;
}

/** What it measured. */
export interface Sample {
  readonly figures: Readonly<Record<string, number>>;
  /** The median distance of a batch from the figure, as a fraction of it. */
  readonly deviation: number;
}

/** What a runtime needs to run a file on Pendant's sources, or on its built packages. */
export function runtimeFlags(runtime: Runtime, fromSource: boolean): string[] {
  if (runtime !== "deno") return fromSource ? ["--conditions=pendant-source"] : [];
  // The workspace's deno.json is what points Deno at the sources.
  return [
    "run",
    "--allow-all",
    ...(fromSource ? [] : ["--no-config", "--node-modules-dir=manual"]),
  ];
}

function commandOf(runtime: Runtime, row: AnyRow, job: Job): string[] {
  const script = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
  if ("program" in row) {
    const flags = [...row.contenders[job.contender], ...(job.fromSource ? ["--source"] : [])];
    return ["node", "--no-warnings", script("./whole/measure.ts"), row.program, runtime, ...flags];
  }
  return [
    runtime,
    ...runtimeFlags(runtime, job.fromSource),
    runtime === "deno" ? "--v8-flags=--expose-gc" : "--expose-gc",
    script("./contender.ts"),
    JSON.stringify(job),
  ];
}

/** Runs `job` in a fresh process. It throws if the contender fails, hangs or gives a wrong result. */
export function takeSample(runtime: Runtime, row: AnyRow, job: Job): Sample {
  const [command, ...args] = commandOf(runtime, row, job);
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    encoding: "utf8",
    timeout: TIME_LIMIT_MS,
    // The load of a whole program must get the chance to end that program.
    killSignal: "program" in row ? "SIGTERM" : "SIGKILL",
  });
  if (status !== 0) throw error ?? new Error(stderr.trim().split("\n").slice(0, 12).join("\n"));
  return JSON.parse(stdout.trim().split("\n").at(-1)!);
}
