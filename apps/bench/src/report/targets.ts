import { libraries, type Line, mainContender, ratio } from "../results.ts";
import { BARE } from "../row.ts";
import { RUNTIME_TITLES, table, times } from "./format.ts";

/** A ratio for each line that a target covers, and `undefined` for the rest. */
type Ratios = (line: Line, all: Line[]) => number | undefined;

interface Target {
  readonly against: string;
  readonly ratios: Ratios;
  /** The geometric mean to reach, if there is one. */
  readonly mean?: number;
  /** What every row must reach. */
  readonly floor: number;
}

const timed = (ratios: Ratios): Ratios => (line, all) =>
  line.unit === "ns" ? ratios(line, all) : undefined;

/** The cost per operation at 1,000, over that at 100,000. */
function growth(line: Line, all: Line[]): number | undefined {
  if (line.growth?.size !== 100_000) return undefined;
  const small = all.find(({ growth }) =>
    growth?.family === line.growth!.family && growth.size === 1000
  );
  const own = mainContender(line);
  return own && small ? small.figures[own]?.median / line.figures[own].median : undefined;
}

const TARGETS: Target[] = [
  { against: "Effect", ratios: timed((line) => ratio(line, "Effect")), mean: 10, floor: 3 },
  { against: "Effection", ratios: timed((line) => ratio(line, "Effection")), mean: 10, floor: 3 },
  {
    against: "the best library of each row",
    ratios: (line) => ratio(line, libraries(line)[0]),
    mean: 2,
    floor: 1,
  },
  {
    against: "bare promises, by `yield*`",
    ratios: timed((line) => ratio(line, BARE, "yield*")),
    mean: 1.5,
    floor: 0.8,
  },
  {
    against: "bare promises, by `pend`",
    ratios: timed((line) => ratio(line, BARE, "pend")),
    floor: 3,
  },
  {
    against: "Effect, by `await`",
    ratios: timed((line) => ratio(line, "Effect", "await")),
    floor: 1,
  },
  {
    against: "async-mutex, by `await`",
    ratios: timed((line) => ratio(line, "async-mutex", "await")),
    floor: 1,
  },
  {
    against: "Effect's memory per parked task",
    ratios: (line) => line.unit === "bytes" ? ratio(line, "Effect") : undefined,
    floor: 2,
  },
  { against: "itself at 1,000, when at 100,000", ratios: growth, floor: 0.5 },
];

function verdict({ ratios, mean: goal = 0, floor }: Target, lines: Line[]): string {
  const found = lines.map((line) => ratios(line, lines)).filter((r): r is number => !!r);
  if (found.length === 0) return "";
  const mean = Math.exp(found.reduce((sum, r) => sum + Math.log(r), 0) / found.length);
  const under = found.filter((r) => r < floor).length;
  const summary = `mean ${times(mean)}${mean < goal ? " (**missed**)" : ""}`;
  const worst = `worst ${times(Math.min(...found))}`;
  return `${summary}, ${worst}${under ? ` (**${under} of ${found.length} under**)` : ""}`;
}

/** How the run compares with each speed target, on each runtime. */
export function targetTable(lines: Line[]): string {
  const byRuntime = Map.groupBy(lines, (line) => line.runtime);
  const rows = TARGETS.map((target) => [
    target.against,
    `${target.mean ? `mean ${target.mean}×, ` : ""}each row ${target.floor}×`,
    ...[...byRuntime.values()].map((own) => verdict(target, own)),
  ]);
  return table(
    ["against", "target", ...[...byRuntime.keys()].map((runtime) => RUNTIME_TITLES[runtime])],
    rows.filter((cells) => cells.slice(2).some(Boolean)),
  );
}
