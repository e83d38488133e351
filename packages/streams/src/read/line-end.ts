import { CHUNK_SIZE, type LineEnding, type LineRules } from "../options.ts";
import { CR, LF } from "../charset.ts";
import type { Input } from "./input.ts";

const INCOMPLETE = -1;
export const OVERLONG = -2;

/**
 * The most bytes in a piece of an overlong line. Engines free larger strings only rarely, so an
 * endless line in pieces of the default `maxLength` would take hundreds of megabytes.
 */
export function pieceLength({ maxLength }: LineRules): number {
  return Math.min(maxLength, CHUNK_SIZE);
}

/** How many bytes may come before the next ending, if they are to be given as one line. */
export function limitOf(input: Input, rules: LineRules): number {
  return input.isInLongLine ? pieceLength(rules) : rules.maxLength;
}

/** The offset after the ending of the line at `from`, or `INCOMPLETE` or `OVERLONG`. */
export function findEnd(input: Input, rules: LineRules, from: number): number {
  const { queue: { bytes, start, size }, charset } = input;
  const { ending } = rules;
  const maxLength = limitOf(input, rules);
  const width = charset.width;
  const last = Math.min(size - width, from + maxLength);
  let at = Math.max(from, input.searchedFor(ending));
  for (; at <= last; at += width) {
    if (width === 1) at = input.queue.seek(at, last, 0, CR + 1);
    const unit = charset.unitAt(bytes, start + at);
    if (unit !== LF && unit !== CR) continue;
    const next = at + 2 * width <= size ? charset.unitAt(bytes, start + at + width) : undefined;
    const needsNext = unit === CR && (ending === "\r\n" || ending === "any" && rules.keepEnding);
    if (needsNext && next === undefined && !input.hasEnded) break;
    const units = endingLength(ending, unit, next);
    if (units > 0) return at + units * width;
  }
  input.noteSearched(ending, at);
  return at > from + maxLength ? OVERLONG : INCOMPLETE;
}

/** How many code units the ending has that starts with `unit`, or 0 if none does. */
function endingLength(ending: LineEnding, unit: number, next: number | undefined): number {
  if (unit === LF) return ending === "any" || ending === "\n" ? 1 : 0;
  if (ending === "\n") return 0;
  if (ending !== "\r" && next === LF) return 2;
  return ending === "\r\n" ? 0 : 1;
}
