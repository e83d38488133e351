import { type Line, median, ratio } from "../results.ts";
import { type Runtime, RUNTIMES } from "../row.ts";

/** The two ways in which most code calls Pendant. */
export const FORMS = ["yield*", "await"] as const;

/** A contender's name, or the way to choose one on each line. */
export type Against = string | ((line: Line) => string | undefined);

/** How many times better Pendant did than `peer` on one line. */
export interface Comparison {
  readonly line: Line;
  readonly peer: string;
  readonly ratio: number;
}

/** One comparison for each line on which both ran. */
export function compareEvery(lines: Line[], own: string, against: Against): Comparison[] {
  return lines.flatMap((line) => {
    const peer = typeof against === "string" ? against : against(line);
    const value = ratio(line, own, peer);
    return value ? { line, peer: peer!, ratio: value } : [];
  });
}

/** The same, for only the lines that count in a median. */
export function compare(lines: Line[], own: string, against: Against): Comparison[] {
  return compareEvery(lines.filter(({ workload }) => workload), own, against);
}

/** The median ratio of each workload. */
export function byWorkload(comparisons: Comparison[]): Map<string, number> {
  const groups = [...Map.groupBy(comparisons, ({ line }) => line.workload!)];
  return new Map(groups.map(([name, own]) => [name, median(own.map(({ ratio }) => ratio))]));
}

/** The median, in which each workload counts once however many rows it has. */
export function medianOf(comparisons: Comparison[]): number {
  return median([...byWorkload(comparisons).values()]);
}

export function worstOf(comparisons: Comparison[]): Comparison {
  return comparisons.reduce((worst, next) => next.ratio < worst.ratio ? next : worst);
}

/** The lines of each runtime that has any, in the order of the tables. */
export function byRuntime(lines: Line[]): [Runtime, Line[]][] {
  const groups = Map.groupBy(lines, (line) => line.runtime);
  return RUNTIMES.filter((name) => groups.has(name)).map((name) => [name, groups.get(name)!]);
}
