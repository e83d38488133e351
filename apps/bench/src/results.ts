import { type AnyRow, FRAMEWORKS, isPeer, type Metric, metricsOf, type Runtime } from "./row.ts";
import type { Sample } from "./sample.ts";

/** One contender's figure, over all its processes. */
export interface Figure {
  readonly median: number;
  /** How far its processes, and the batches in them, lie from the median, as a fraction of it. */
  readonly spread: number;
  /** The runtime it was measured on, if that is not the line's. */
  readonly measuredOn?: Runtime;
}

/** One metric of one row on one runtime. */
export interface Line extends Metric {
  readonly name: string;
  readonly runtime: Runtime;
  /** What it counts towards in a median. Footprints and further metrics count towards nothing. */
  readonly workload?: string;
  readonly figures: Readonly<Record<string, Figure>>;
}

export type Samples = Partial<Record<Runtime, Record<string, Sample[]>>>;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function summarise(samples: Sample[], metric: string): Figure {
  const values = samples.map((sample) => sample.figures[metric]);
  const middle = median(values);
  const distances = samples.map(({ deviation }, i) => Math.abs(values[i] / middle - 1) + deviation);
  return { median: middle, spread: middle === 0 ? 0 : Math.max(...distances) };
}

/** Turns a row's samples into its lines. */
export function linesOf(row: AnyRow, samples: Samples): Line[] {
  return Object.entries(metricsOf(row)).flatMap(([metric, scale], index) =>
    Object.entries(samples).map(([runtime, byContender]) => {
      const figures: Record<string, Figure> = {};
      for (const [contender, measuredOn] of Object.entries(row.standIn ?? {})) {
        const borrowed = samples[measuredOn]?.[contender];
        if (borrowed) figures[contender] = { ...summarise(borrowed, metric), measuredOn };
      }
      for (const [contender, own] of Object.entries(byContender)) {
        figures[contender] = summarise(own, metric);
      }
      return {
        ...scale,
        name: metric === "" ? row.name : `${row.name}: ${metric}`,
        runtime: runtime as Runtime,
        workload: index === 0 && !row.footprint ? row.workload ?? row.name : undefined,
        figures,
      };
    })
  );
}

/** How many times better `own` did than `other`, if both ran and neither figure is zero. */
export function ratio(line: Line, own: string, other: string | undefined): number | undefined {
  const [ours, theirs] = [line.figures[own]?.median, line.figures[other ?? ""]?.median];
  if (!ours || !theirs) return undefined;
  return line.better === "lower" ? theirs / ours : ours / theirs;
}

/** The peers of a line, best first. */
export function peers(line: Line): string[] {
  const sign = line.better === "lower" ? 1 : -1;
  return Object.keys(line.figures)
    .filter(isPeer)
    .sort((a, b) => sign * (line.figures[a].median - line.figures[b].median));
}

/** The best peer of a line, other than Effect and Effection. */
export function bestLibrary(line: Line): string | undefined {
  return peers(line).find((name) => !FRAMEWORKS.includes(name));
}
