import { bestLibrary, type Line, ratio } from "../results.ts";
import { BARE, FRAMEWORKS } from "../row.ts";
import {
  type Against,
  byRuntime,
  byWorkload,
  compare,
  FORMS,
  medianOf,
  worstOf,
} from "./compare.ts";
import { markLoss, type RuntimeRow, runtimeTable, times } from "./format.ts";

function medians(title: string, against: Against, lines: Line[]): RuntimeRow[] {
  return FORMS.map((form) => [
    [title, `\`${form}\``, String(byWorkload(compare(lines, form, against)).size)],
    (own) => {
      const found = compare(own, form, against);
      if (found.length === 0) return "";
      const worst = worstOf(found);
      return `**${times(medianOf(found))}** (worst ${times(worst.ratio)}: ${worst.line.name})`;
    },
  ]);
}

const HEADER = ["against", "by", "workloads"];

/** The median and the worst row, against the best library of each row. */
export function headlineTable(lines: Line[]): string {
  return runtimeTable(HEADER, medians("the best library", bestLibrary, lines), lines);
}

/** The same against Effect, Effection and code with no library. */
export function othersTable(lines: Line[]): string {
  const rows = [...FRAMEWORKS, BARE].flatMap((name) => medians(name, name, lines));
  return runtimeTable(HEADER, rows, lines);
}

/** Each workload on which `await` beats the best library on every runtime, best first. */
export function winTable(lines: Line[]): string {
  const ratios = (own: Line[]): Map<string, number> =>
    byWorkload(compare(own, "await", bestLibrary));
  const columns = byRuntime(lines).map(([, own]) => ratios(own));
  const rows = [...ratios(lines)]
    .filter(([name]) => columns.every((column) => (column.get(name) ?? 1) >= 1))
    .sort((a, b) => b[1] - a[1])
    .map(([name]): RuntimeRow => [[name], (own) => times(ratios(own).get(name))]);
  return runtimeTable(["workload"], rows, lines);
}

/** Each row on which a library beats either form on some runtime, worst first. */
export function lossTable(lines: Line[]): string {
  const ratios = (line: Line): (number | undefined)[] =>
    FORMS.map((form) => ratio(line, form, bestLibrary(line)));
  const rows = [...Map.groupBy(lines, (line) => line.name)]
    .map(([name, own]) => ({
      name,
      own,
      worst: Math.min(...own.flatMap(ratios).map((r) => r ?? 1)),
    }))
    .filter(({ worst }) => worst < 1)
    .sort((a, b) => a.worst - b.worst)
    .map(({ name, own }): RuntimeRow => [
      [name, [...new Set(own.flatMap((line) => bestLibrary(line) ?? []))].join(" or ")],
      (column) =>
        own.filter((line) => column.includes(line)).flatMap(ratios).map(markLoss).join(" / "),
    ]);
  return runtimeTable(["row", "against"], rows, lines);
}
