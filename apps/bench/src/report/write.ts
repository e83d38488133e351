import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Line } from "../results.ts";
import { bindingTable } from "./binding.ts";
import { chart } from "./chart.ts";
import { figureTables } from "./figures.ts";
import { floorTable } from "./floors.ts";
import { headlineTable, lossTable, othersTable, winTable } from "./headline.ts";
import { targetTable } from "./targets.ts";
import { isWhole, wholeSummary, wholeTable } from "./whole.ts";

/** The pages that have marked parts. */
export const PAGES = [
  "README.md",
  "docs/performance.md",
  "docs/performance-results.md",
  "docs/from-serialport.md",
];
const CHART = "docs/performance.svg";
const MARKED = /(<!-- bench: (\w+) -->).*?(<!-- bench: end -->)/gs;

/** What a run prints, as Markdown. Only this has the targets. */
export function report(lines: Line[], setting: string): string {
  const tables = [figureTables, wholeTable, headlineTable, othersTable, floorTable, targetTable];
  return `${setting}.\n\n${tables.map((make) => make(lines)).join("\n\n")}\n`;
}

/** Rewrites the chart, and the marked parts of the README and the manual, in the folder `root`. */
export function publish(lines: Line[], setting: string, root: string): void {
  const measured = `Measured on ${setting}.`;
  const parts: Record<string, string> = {
    headline: [
      wholeSummary(lines),
      "On single operations, these are the medians over workloads:",
      headlineTable(lines),
      measured,
    ].join("\n\n"),
    programs: wholeSummary(lines),
    medians: `${headlineTable(lines)}\n\n${measured}`,
    wins: winTable(lines),
    losses: lossTable(lines.filter((line) => !isWhole(line))),
    whole: wholeTable(lines),
    others: othersTable(lines),
    floors: floorTable(lines),
    figures: `${measured}\n\n${figureTables(lines)}`,
    binding: bindingTable(lines),
  };
  for (const path of PAGES.map((page) => join(root, page))) {
    const page = readFileSync(path, "utf8").replace(MARKED, (_, start, name, end) => {
      if (!(name in parts)) throw new Error(`${path} asks for "${name}", which is not a part.`);
      return `${start}\n\n${parts[name]}\n\n${end}`;
    });
    writeFileSync(path, page);
  }
  writeFileSync(join(root, CHART), chart(lines));
  execFileSync("deno", ["fmt", "--quiet", ...PAGES, CHART], { cwd: root });
}
