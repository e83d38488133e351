import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import type { Runtime } from "./row.ts";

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

function flags(runtime: Runtime, { fromSource }: Job): string[] {
  if (runtime !== "deno") {
    return ["--expose-gc", ...(fromSource ? ["--conditions=pendant-source"] : [])];
  }
  // The workspace's deno.json is what points Deno at the sources.
  return [
    "run",
    "--allow-all",
    "--v8-flags=--expose-gc",
    ...(fromSource ? [] : ["--no-config", "--node-modules-dir=manual"]),
  ];
}

/** Runs `job` in a fresh process. It throws if the contender fails, hangs or gives a wrong result. */
export function takeSample(runtime: Runtime, job: Job): Sample {
  const script = fileURLToPath(new URL("./contender.ts", import.meta.url));
  const { status, stdout, stderr, error } = spawnSync(
    runtime,
    [...flags(runtime, job), script, JSON.stringify(job)],
    { encoding: "utf8", timeout: TIME_LIMIT_MS, killSignal: "SIGKILL" },
  );
  if (status !== 0) throw error ?? new Error(stderr.trim().split("\n").slice(0, 12).join("\n"));
  return JSON.parse(stdout.trim().split("\n").at(-1)!);
}
