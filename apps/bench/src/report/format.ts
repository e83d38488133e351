import type { Line } from "../results.ts";
import { byRuntime } from "./compare.ts";

/** Three significant digits, with separators. */
export function figure(value: number): string {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** Rounded down, so that a near miss never reads as a target met. */
export function times(ratio: number | undefined): string {
  if (ratio === undefined) return "";
  const digits = ratio < 1 ? 2 : 1;
  return `${(Math.floor(ratio * 10 ** digits) / 10 ** digits).toFixed(digits)}×`;
}

/** A ratio, in bold if Pendant loses. */
export function markLoss(ratio: number | undefined): string {
  return ratio === undefined ? "–" : ratio < 1 ? `**${times(ratio)}**` : times(ratio);
}

/** A Markdown table whose columns also line up as plain text. */
export function table(header: string[], rows: string[][]): string {
  const widths = header.map((title, i) => Math.max(title.length, ...rows.map((r) => r[i].length)));
  return [header, widths.map((width) => "-".repeat(width)), ...rows]
    .map((cells) => `| ${cells.map((cell, i) => cell.padEnd(widths[i])).join(" | ")} |`)
    .join("\n");
}

export const RUNTIME_TITLES = { deno: "Deno", bun: "Bun", node: "Node" } as const;

/** The first cells of a table's row, and the way to fill its cell for one runtime. */
export type RuntimeRow = [labels: string[], cell: (lines: Line[]) => string];

/** A table with a column for each runtime. A row with nothing in those is left out. */
export function runtimeTable(header: string[], rows: RuntimeRow[], lines: Line[]): string {
  const columns = byRuntime(lines);
  return table(
    [...header, ...columns.map(([runtime]) => RUNTIME_TITLES[runtime])],
    rows.map(([labels, cell]) => [...labels, ...columns.map(([, own]) => cell(own))])
      .filter((cells) => cells.slice(header.length).some(Boolean)),
  );
}
