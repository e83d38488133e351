import { bestLibrary, type Line, peers } from "../results.ts";
import { BARE, GENERATORS, THENABLE } from "../row.ts";
import { type Against, compare, type Comparison, medianOf, worstOf } from "./compare.ts";
import { type RuntimeRow, runtimeTable, times } from "./format.ts";

type Comparing = (lines: Line[]) => Comparison[];

function rows(names: RegExp, own: string, against: Against): Comparing {
  return (lines) => compare(lines.filter(({ name }) => names.test(name)), own, against);
}

/** How much the cost of bare promises grows from 1,000 tasks to 100,000, over how much ours does. */
function growth(own: string): Comparing {
  return (lines) => {
    const sized = (size: number): Comparison[] =>
      compare(lines.filter(({ growth }) => growth?.size === size), own, BARE);
    return sized(100_000).flatMap((large) => {
      const small = sized(1000).find(({ line }) =>
        line.growth!.family === large.line.growth!.family
      );
      return small ? { ...large, ratio: large.ratio / small.ratio } : [];
    });
  };
}

function target(title: string, kind: "median" | "each", goal: number, find: Comparing): RuntimeRow {
  return [[title, `${kind} ${goal.toFixed(goal < 1 ? 2 : 1)}×`], (lines) => {
    const found = find(lines);
    if (found.length === 0) return "";
    const value = kind === "median" ? medianOf(found) : worstOf(found).ratio;
    return `${times(value)} ${value >= goal ? "met" : "**missed**"}`;
  }];
}

const ALL = /./;
const PROGRAMS = /^program: (three-stage|fan-out)/;
const LARGE_CHUNKS = /^line, .*64 KiB/;
const WITHIN_A_TENTH = 1 / 1.1;
const bestPeer: Against = (line) => peers(line)[0];

const HARD_ROWS = {
  "contended locks": /^(mutex|semaphore).* contenders/,
  "waiting for a promise": /^wait for a promise/,
  "lines from large chunks": LARGE_CHUNKS,
  "delimited frames": /^frame, delimited/,
  "ping-pong": /^channel ping-pong$/,
};

const TARGETS: RuntimeRow[] = [
  target("the best library", "median", 2.5, rows(ALL, "yield*", bestLibrary)),
  target("the best library", "each", 1, rows(ALL, "yield*", bestLibrary)),
  target("the best library, by `await`", "median", 2, rows(ALL, "await", bestLibrary)),
  target(
    "a ready `await`: the leanest thenable",
    "each",
    WITHIN_A_TENTH,
    rows(/^ready future/, "await", THENABLE),
  ),
  ...Object.entries(HARD_ROWS).flatMap(([title, names]) =>
    [1, 2].map((goal) =>
      target(`${title}: any peer`, "each", goal, rows(names, "yield*", bestPeer))
    )
  ),
  target("programs: small libraries", "each", 2, rows(PROGRAMS, "yield*", bestLibrary)),
  target("programs: small libraries, by `await`", "each", 1, rows(PROGRAMS, "await", bestLibrary)),
  target("programs: Effect", "each", 5, rows(PROGRAMS, "yield*", "Effect")),
  target("programs: Effect", "median", 10, rows(PROGRAMS, "yield*", "Effect")),
  target(
    "serial round trip: `serialport`",
    "each",
    2,
    rows(/^serial round trip,/, "yield*", "serialport"),
  ),
  target(
    "lines: readline's iterator",
    "each",
    2,
    rows(LARGE_CHUNKS, "yield*", "readline for await"),
  ),
  target("lines in batches: split2", "each", 1.5, rows(/^line in a batch/, "yield*", "split2")),
  target(
    "TCP echo and bulk: `node:net`",
    "each",
    WITHIN_A_TENTH,
    rows(/^TCP/, "yield*", "node:net"),
  ),
  target(
    "TCP echo and bulk: `node:net`, by `await`",
    "each",
    WITHIN_A_TENTH,
    rows(/^TCP/, "await", "node:net"),
  ),
  target("growth from 1,000 tasks to 100,000: bare", "each", 1, growth("yield*")),
  target("growth from 1,000 tasks to 100,000: bare, by `await`", "each", 1, growth("await")),
  target("the same, for the leanest scheduler of generators", "each", 1, growth(GENERATORS)),
];

/** Whether each speed target is met, on each runtime. */
export function targetTable(lines: Line[]): string {
  return runtimeTable(["against", "target"], TARGETS, lines);
}
