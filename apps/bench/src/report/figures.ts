import { libraries, type Line, mainContender, ratio } from "../results.ts";
import { BARE, OWN } from "../row.ts";
import { figure, RUNTIME_TITLES, table, times } from "./format.ts";

function peer(line: Line, name: string): string {
  const { median, measuredOn } = line.figures[name];
  return `${name}${measuredOn ? ` on ${RUNTIME_TITLES[measuredOn]}` : ""} ${figure(median)}`;
}

function cells(line: Line): string[] {
  const main = line.figures[mainContender(line) ?? ""];
  const peers = libraries(line);
  return [
    `${line.name} (${line.unit})`,
    ...[...OWN, BARE].map((name) => name in line.figures ? figure(line.figures[name].median) : ""),
    peers.map((name) => peer(line, name)).join(", "),
    times(ratio(line, peers[0])),
    times(ratio(line, BARE)),
    main ? `±${Math.round(main.spread * 100)}%` : "",
    main ? figure(main.peakMemory / 2 ** 20) : "",
  ];
}

/** One table of figures for each runtime. */
export function figureTables(lines: Line[]): string {
  const header = [
    "row",
    ...OWN.map((name) => `\`${name}\``),
    BARE,
    "libraries",
    "to best library",
    "to bare",
    "spread",
    "peak MiB",
  ];
  return [...Map.groupBy(lines, (line) => line.runtime)]
    .map(([runtime, own]) => `### ${RUNTIME_TITLES[runtime]}\n\n${table(header, own.map(cells))}`)
    .join("\n\n");
}
