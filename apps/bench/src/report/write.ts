import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import type { Line } from "../results.ts";
import { bindingTable } from "./binding.ts";
import { chart } from "./chart.ts";
import { figureTables } from "./figures.ts";
import { floorTable } from "./floors.ts";
import { headlineTable, lossTable, othersTable } from "./headline.ts";
import { targetTable } from "./targets.ts";

const ROOT = fileURLToPath(new URL("../../../../", import.meta.url));
const PAGES = ["README.md", "docs/performance.md", "docs/from-serialport.md"];
const RESULTS = "docs/performance-results.md";
const CHART = "docs/performance.svg";
const MARKED = /(<!-- bench: (\w+) -->).*?(<!-- bench: end -->)/gs;

/** What a run prints, as Markdown. */
export function report(lines: Line[], setting: string): string {
  const tables = [figureTables, headlineTable, othersTable, targetTable, floorTable].map((make) =>
    make(lines)
  );
  return `${setting}.\n\n${tables.join("\n\n")}\n`;
}

/** Rewrites the marked parts of the README and the manual, the chart and the full results. */
export function publish(lines: Line[], setting: string): void {
  const parts: Record<string, string> = {
    headline: `${headlineTable(lines)}\n\nMeasured on ${setting}.`,
    others: othersTable(lines),
    losses: lossTable(lines),
    targets: targetTable(lines),
    floors: floorTable(lines),
    binding: bindingTable(lines),
  };
  for (const path of PAGES.map((page) => join(ROOT, page))) {
    const page = readFileSync(path, "utf8").replace(MARKED, (_, start, name, end) => {
      if (!(name in parts)) throw new Error(`${path} asks for "${name}", which is not a part.`);
      return `${start}\n\n${parts[name]}\n\n${end}`;
    });
    writeFileSync(path, page);
  }
  writeFileSync(join(ROOT, CHART), chart(lines));
  writeFileSync(
    join(ROOT, RESULTS),
    "# Every figure\n\nThe benchmark writes this page; [Performance](performance.md) gives the " +
      "method. Ratios are by `yield*` and then by `await`, and above 1 Pendant is better.\n\n" +
      `Measured on ${setting}.\n\n${figureTables(lines)}\n`,
  );
  execFileSync("deno", ["fmt", "--quiet", ...PAGES, RESULTS, CHART], { cwd: ROOT });
}
