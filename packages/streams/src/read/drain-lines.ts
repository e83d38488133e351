import type { Line, ReadResult } from "../results.ts";
import type { Input } from "./input.ts";

/** More than a port, a socket and the kernel hold between them. */
const MAX_DRAINED = 4 * 1024 * 1024;

/** Gathers what `tryReadLine` gives, until it has no more. */
export function drainLines(input: Input, tryReadLine: () => ReadResult<Line>): Line[] {
  const lines: Line[] = [];
  const limit = input.readsOnlyAhead ? Infinity : MAX_DRAINED;
  try {
    for (let line, size = 0; size < limit && (line = tryReadLine()).status === "data";) {
      // The first may have been gathered by earlier reads, to any length.
      if (lines.push(line) > 1) size += line.data.length + 1;
    }
  } catch (error) {
    // Nothing is lost by this: the next read throws the same.
    if (lines.length === 0 && error !== input.failure?.error) throw error;
  }
  return lines;
}
