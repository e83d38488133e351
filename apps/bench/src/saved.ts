// The samples of a run, kept on disk so that it can be made in pieces.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { arch, availableParallelism, totalmem, type } from "node:os";
import { join } from "node:path";
import { RUNTIME_TITLES } from "./report/format.ts";
import type { Samples } from "./results.ts";
import { RUNTIMES } from "./row.ts";
import { stdVersion } from "./std.ts";

export interface Saved {
  /** Only samples from the same setting are merged. */
  readonly setting: string;
  readonly rows: Record<string, Samples>;
}

/** The machine, the versions and the number of rounds. */
export function describeSetting(run: { rounds: number; source: boolean; std?: string }): string {
  const versions = RUNTIMES.map((runtime) => {
    const [version] = execFileSync(runtime, ["--version"], { encoding: "utf8" }).match(/[\d.]+/)!;
    return `${RUNTIME_TITLES[runtime]} ${version}`;
  });
  if (run.std !== undefined) versions.push(`@std/async ${stdVersion(run.std)}`);
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${type()} ${arch()}, ${availableParallelism()} cores, ${memory} GiB; ` +
    `${versions.join(", ")}; ${run.rounds} round${run.rounds > 1 ? "s" : ""}` +
    (run.source ? ", from source" : "");
}

export function load(folder: string): Saved | undefined {
  const path = join(folder, "results.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

/** An interrupted save leaves the earlier results whole. */
export function save(folder: string, saved: Saved): void {
  mkdirSync(folder, { recursive: true });
  const path = join(folder, "results.json");
  writeFileSync(`${path}.new`, JSON.stringify(saved));
  renameSync(`${path}.new`, path);
}
