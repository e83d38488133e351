import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { arch, availableParallelism, totalmem, type } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Line } from "../results.ts";
import { chart } from "./chart.ts";
import { figureTables } from "./figures.ts";
import { RUNTIME_TITLES } from "./format.ts";
import { targetTable } from "./targets.ts";

const DOCS = fileURLToPath(new URL("../../../../docs/", import.meta.url));
const MARKER = "<!-- The benchmark writes everything below this line. -->";

function describeMachine(lines: Line[]): string {
  const versions = [...new Set(lines.map((line) => line.runtime))].map((runtime) => {
    const [version] = execFileSync(runtime, ["--version"], { encoding: "utf8" }).match(/[\d.]+/)!;
    return `${RUNTIME_TITLES[runtime]} ${version}`;
  });
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${type()} ${arch()}, ${availableParallelism()} cores, ${memory} GiB; ` +
    versions.join(", ");
}

/** The whole report, as Markdown. */
export function report(lines: Line[], rounds: number): string {
  return `## Results\n\n${describeMachine(lines)}. Processes for each figure: ${rounds}.\n\n` +
    `${targetTable(lines)}\n\n${figureTables(lines)}\n`;
}

/** Writes every figure as JSON, and the chart. */
export function writeResults(lines: Line[], folder: string): void {
  mkdirSync(folder, { recursive: true });
  const results = { machine: describeMachine(lines), lines };
  writeFileSync(join(folder, "results.json"), JSON.stringify(results, null, 2));
  writeFileSync(join(folder, "performance.svg"), chart(lines));
}

/** Replaces the figures in the manual, and the chart that the README shows. */
export function publish(lines: Line[], markdown: string): void {
  const page = join(DOCS, "performance.md");
  const [method] = readFileSync(page, "utf8").split(MARKER);
  writeFileSync(page, `${method}${MARKER}\n\n${markdown}`);
  writeFileSync(join(DOCS, "performance.svg"), chart(lines));
  execFileSync("deno", ["fmt", "--quiet", page]);
}
