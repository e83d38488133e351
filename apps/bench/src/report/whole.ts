import { bestLibrary, type Line, ratio } from "../results.ts";
import { WHOLE } from "../row.ts";
import { byRuntime } from "./compare.ts";
import {
  figure,
  markLoss,
  RUNTIME_TITLES,
  type RuntimeRow,
  runtimeTable,
  table,
} from "./format.ts";

export function isWhole({ name }: Line): boolean {
  return name.startsWith(WHOLE);
}

/** The title of each column of the summary, and how the name of its line ends. */
const COLUMNS = {
  "CPU, paced": "paced: CPU",
  "CPU, flat out": "flat out: CPU",
  "p99 latency": "paced: p99",
  memory: "paced: memory",
  "first byte": "paced: first byte",
};

/** A line for each whole program, with its ratio on each runtime in every cell. */
export function wholeSummary(lines: Line[]): string {
  const programs = Map.groupBy(
    lines.filter(isWhole),
    ({ name }) => name.slice(WHOLE.length, name.lastIndexOf(", ")),
  );
  const runtimes = byRuntime(lines).map(([runtime]) => runtime);
  const rows = [...programs].map(([program, own]) => [
    program,
    own.map(bestLibrary).find(Boolean) ?? "",
    ...Object.values(COLUMNS).map((ending) =>
      runtimes.map((runtime) => {
        const line = own.find((line) => line.runtime === runtime && line.name.endsWith(ending));
        return markLoss(line && ratio(line, "await", bestLibrary(line)));
      }).join(" / ")
    ),
  ]);
  const order = runtimes.map((runtime) => RUNTIME_TITLES[runtime]).join(" / ");
  return `Each cell is for ${order}. Above 1×, Pendant does better, and a loss is in bold. ` +
    "`serialport` and `modbus-serial` run only on Node, so all three are compared with that.\n\n" +
    table(["whole program", "against", ...Object.keys(COLUMNS)], rows);
}

/** Every figure of the whole programs: Pendant's, the peer's, and their ratio. */
export function wholeTable(lines: Line[]): string {
  const rows = [...Map.groupBy(lines.filter(isWhole), ({ name }) => name)];
  return runtimeTable(
    ["whole program"],
    rows.map(([name, own]): RuntimeRow => [
      [`${name.slice(WHOLE.length)} (${own[0].unit})`],
      (column) => {
        const line = own.find((each) => column.includes(each));
        const peer = line && bestLibrary(line);
        if (!peer || !line.figures.await) return "";
        const [ours, theirs] = ["await", peer].map((name) => figure(line.figures[name].median));
        return `${ours} against ${theirs}: ${markLoss(ratio(line, "await", peer))}`;
      },
    ]),
    lines,
  );
}
