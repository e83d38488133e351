import { type Line, ratio } from "../results.ts";
import { type RuntimeRow, runtimeTable, times } from "./format.ts";

const PREFIX = "serialport's binding: ";

/** Unchanged `serialport` on Pendant's binding against its own, for every metric. */
export function bindingTable(lines: Line[]): string {
  const names = new Set(lines.map(({ name }) => name).filter((name) => name.startsWith(PREFIX)));
  const rows = [...names].map((name): RuntimeRow => [[name.slice(PREFIX.length)], (own) => {
    const line = own.find((line) => line.name === name);
    return times(line && ratio(line, "await", "serialport"));
  }]);
  return runtimeTable(["row"], rows, lines);
}
