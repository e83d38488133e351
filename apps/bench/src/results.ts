import { BARE, isOwn, type Metric, metricsOf, OWN, type Row, type Runtime } from "./row.ts";
import type { Sample } from "./sample.ts";

/** One contender's figure, over all its processes. */
export interface Figure {
  readonly median: number;
  /** Half the range, as a fraction of the median. */
  readonly spread: number;
  readonly peakMemory: number;
  /** The runtime it was measured on, if that is not the line's. */
  readonly measuredOn?: Runtime;
}

/** One metric of one row on one runtime. */
export interface Line extends Metric, Pick<Row, "headline" | "growth"> {
  readonly name: string;
  readonly runtime: Runtime;
  readonly figures: Readonly<Record<string, Figure>>;
}

export type Samples = Partial<Record<Runtime, Record<string, Sample[]>>>;

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function summarise(samples: Sample[], metric: string): Figure {
  const values = samples.map((sample) => sample.figures[metric]);
  const middle = median(values);
  return {
    median: middle,
    spread: middle === 0 ? 0 : (Math.max(...values) - Math.min(...values)) / 2 / middle,
    peakMemory: median(samples.map((sample) => sample.peakMemory)),
  };
}

/** Turns a row's samples into its lines. */
export function linesOf(row: Row, samples: Samples): Line[] {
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
        headline: row.headline && index === 0,
        growth: row.growth,
        figures,
      };
    })
  );
}

/** Pendant's usual interface for this line: `yield*` where the row has it. */
export function mainContender(line: Line): string | undefined {
  return OWN.find((name) => name in line.figures);
}

/** How many times better `own` did than `other`, if both ran and neither figure is zero. */
export function ratio(
  line: Line,
  other: string | undefined,
  own: string | undefined = mainContender(line),
): number | undefined {
  const [ours, theirs] = [line.figures[own ?? ""]?.median, line.figures[other ?? ""]?.median];
  if (!ours || !theirs) return undefined;
  return line.better === "lower" ? theirs / ours : ours / theirs;
}

/** The peer libraries of a line, best first. */
export function libraries(line: Line): string[] {
  const sign = line.better === "lower" ? 1 : -1;
  return Object.keys(line.figures)
    .filter((name) => !isOwn(name) && name !== BARE)
    .sort((a, b) => sign * (line.figures[a].median - line.figures[b].median));
}
