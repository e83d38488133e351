import { bestLibrary, type Line, peers, ratio } from "../results.ts";
import { BARE, isPeer, OWN } from "../row.ts";
import { byRuntime, FORMS } from "./compare.ts";
import { figure, RUNTIME_TITLES, table, times } from "./format.ts";

const COLUMNS: string[] = [...OWN, BARE];

function cell(line: Line, name: string): string {
  if (!(name in line.figures)) return "";
  const { median, spread, measuredOn } = line.figures[name];
  return (measuredOn ? `on ${RUNTIME_TITLES[measuredOn]} ` : "") + figure(median) +
    (spread > 0 ? ` ±${Math.ceil(spread * 100)}%` : "");
}

function cells(line: Line): string[] {
  const floors = Object.keys(line.figures).filter((name) =>
    !isPeer(name) && !COLUMNS.includes(name)
  );
  return [
    `${line.name} (${line.unit})`,
    ...COLUMNS.map((name) => cell(line, name)),
    FORMS.map((form) => times(ratio(line, form, bestLibrary(line)))).filter(Boolean).join(" / "),
    [...peers(line), ...floors].map((name) => `${name} ${cell(line, name)}`).join("; "),
  ];
}

/** One table of figures for each runtime. */
export function figureTables(lines: Line[]): string {
  const header = ["row", ...OWN.map((name) => `\`${name}\``), BARE, "to best library", "others"];
  return byRuntime(lines)
    .map(([runtime, own]) => `### ${RUNTIME_TITLES[runtime]}\n\n${table(header, own.map(cells))}`)
    .join("\n\n");
}
