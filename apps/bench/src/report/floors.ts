import { type Line, peers, ratio } from "../results.ts";
import { BARE, GENERATORS, THENABLE } from "../row.ts";
import { type RuntimeRow, runtimeTable, times } from "./format.ts";

/** Each floor, the form of Pendant that it bounds, and the rows on which it is shown. */
const FLOORS: [floor: string, form: string, rows: RegExp][] = [
  [THENABLE, "await", /^(channel of 64, per|channel ping-pong|mutex, (free|10 c))/],
  [GENERATORS, "yield*", /^(channel ping-pong|mutex, 10 c|wait for a promise|program)/],
  [BARE, "yield*", /^(line, ASCII, 64 KiB|frame, delimited|child process: start)/],
];

/** How many times as fast as the best peer each floor is, and Pendant beside it. */
export function floorTable(lines: Line[]): string {
  const rows = FLOORS.flatMap(([floor, form, names]) => {
    const shown = lines.filter(({ name, figures }) => names.test(name) && floor in figures);
    return [...Map.groupBy(shown, ({ name }) => name)].map(([name, own]): RuntimeRow => [
      [name, floor, `\`${form}\``],
      (column) => {
        const line = own.find((each) => column.includes(each));
        return line
          ? [floor, form].map((c) => times(ratio(line, c, peers(line)[0]))).join(" / ")
          : "";
      },
    ]);
  });
  return runtimeTable(["row", "floor", "by"], rows, lines);
}
