import { bestLibrary, type Line } from "../results.ts";
import { WHOLE } from "../row.ts";
import { type Against, compare, compareEvery, FORMS, medianOf, worstOf } from "./compare.ts";
import { type RuntimeRow, runtimeTable, times } from "./format.ts";

/** The ratio that a target is judged by, from the lines of one runtime. */
type Judge = (lines: Line[]) => number | undefined;

function median(form: string): Judge {
  return (lines) => {
    const found = compare(lines, form, bestLibrary);
    return found.length > 0 ? medianOf(found) : undefined;
  };
}

/** The worst of the lines whose names match, by any of `forms`. */
function worst(
  names: RegExp,
  forms: readonly string[] = FORMS,
  against: Against = bestLibrary,
): Judge {
  return (lines) => {
    const chosen = lines.filter(({ name }) => names.test(name));
    const found = forms.flatMap((form) => compareEvery(chosen, form, against));
    return found.length > 0 ? worstOf(found).ratio : undefined;
  };
}

const whole = (name: string): Judge => worst(new RegExp(`^${WHOLE}${name}$`));
const byAwait = (names: RegExp, against?: Against): Judge => worst(names, ["await"], against);

function on(runtime: Line["runtime"], judge: Judge): Judge {
  return (lines) => judge(lines.filter((line) => line.runtime === runtime));
}

const WITHIN_A_TENTH = 1 / 1.1;

const TARGETS: [title: string, goal: number, judge: Judge][] = [
  ["paced serial: CPU", 3, whole("serial receivers, paced: CPU")],
  ["paced Modbus: CPU", 2, whole("Modbus polling, paced: CPU")],
  ["paced serial: memory", WITHIN_A_TENTH, on("node", whole("serial receivers, paced: memory"))],
  ["paced serial: start-up", WITHIN_A_TENTH, on("node", whole("serial .*, paced: first byte"))],
  ["the TCP server: CPU", 1, whole("TCP line server, .*: CPU")],
  ["the HTTP handler: CPU", 2, whole("HTTP fan-out, .*: CPU")],
  ["TCP echo: CPU", 0.9, worst(/^TCP echo.*: CPU/)],
  ["TCP bulk", 0.9, worst(/^TCP bulk/)],
  ["an idle connection's heap", 0.7, worst(/idle TCP connections: heap/)],
  ["the median, by `await`", 1.2, median("await")],
  ["scopes, by `await`", 1, byAwait(/^scope with/)],
  ["timeouts, by `await`", 1, byAwait(/^task under a timeout/)],
  ["spawning, by `await`", 1, byAwait(/^spawn,/)],
  ["maps, by `await`", 1, byAwait(/^(streaming )?map,/)],
  ["the median, by `yield*`", 2, median("yield*")],
  ["`merge`", 1.5, worst(/^merge of/)],
  [
    "lines by `for await`: readline's iterator",
    2,
    byAwait(/^line, .*64 KiB/, "readline for await"),
  ],
  ["large thread messages", 1, worst(/^thread channel, 64 KiB/)],
  ["a child's lines", 1, worst(/^child process: a line/)],
  ["idle serial", 1, on("bun", worst(/^serial idle/))],
];

/**
 * Whether each speed target is met, on each runtime. One that covers several rows, or names no
 * form, is judged by the worst.
 */
export function targetTable(lines: Line[]): string {
  const rows = TARGETS.map(([title, goal, judge]): RuntimeRow => [
    [title, `${goal.toFixed(goal < 1 ? 2 : 1)}×`],
    (own) => {
      const value = judge(own);
      return value === undefined ? "" : `${times(value)} ${value >= goal ? "met" : "**missed**"}`;
    },
  ]);
  return runtimeTable(["what", "target"], rows, lines);
}
