import type { Context, Poll } from "@pendant/futures";
import type { Line, ReadResult } from "../results.ts";
import { CR, LF } from "./charset.ts";
import type { Input } from "./input.ts";
import type { LineEnding, LineRules } from "./options.ts";
import { Read } from "./read.ts";
import { wholeCharacters } from "./text.ts";

/** A batch stops growing at this many lines. */
const MAX_BATCH = 1024;

export class LineRead extends Read<Line> {
  declare private readonly rules: LineRules;

  constructor(input: Input, rules: LineRules) {
    super(input, rules.timeout);
    this.rules = rules;
  }

  protected override poll(cx: Context): Poll<ReadResult<Line>> {
    // No read can be waiting while the window is open, so nothing else needs checking.
    const window = this.input.window;
    return window.serves(this.rules) ? line(window.next(), false) : super.poll(cx);
  }

  protected take(input: Input): Line | undefined {
    return takeLine(input, this.rules);
  }
}

/** The whole lines that have arrived, or else one fragment. */
export class LinesRead extends Read<Line<string[]>> {
  declare private readonly rules: LineRules;

  constructor(input: Input, rules: LineRules) {
    super(input, rules.timeout);
    this.rules = rules;
  }

  protected take(input: Input): Line<string[]> | undefined {
    const { rules } = this;
    const first = takeLine(input, rules);
    if (first === undefined) return undefined;
    const lines = [first.data];
    const { window } = input;
    while (!first.fragment) {
      while (window.serves(rules)) lines.push(window.next());
      if (lines.length >= MAX_BATCH || !tryOpenWindow(input, rules)) break;
    }
    return line(lines, first.fragment);
  }
}

export function line<T>(data: T, fragment: boolean): Line<T> {
  return { status: "data", data, fragment };
}

function takeLine(input: Input, rules: LineRules): Line | undefined {
  if (rules.maxLength === 0) return line("", true);
  const from = input.textOffset();
  const end = findEnd(input, rules, from);
  if (end >= 0) {
    const fragment = input.isInLongLine;
    input.window.open(rules, from, end);
    input.isInLongLine = false;
    return line(input.window.next(), fragment);
  }
  const size = input.queue.size;
  if (end === OVERLONG || input.hasEnded && size - from > rules.maxLength) {
    const cut = wholeCharacters(input, from, rules.maxLength);
    if (cut === from) return undefined;
    const piece = input.decode(from, cut);
    input.consume(cut);
    input.isInLongLine = true;
    return line(piece, true);
  }
  if (!input.hasEnded || size === from) return undefined;
  const last = line(input.decode(from, size), input.isInLongLine || input.failure !== undefined);
  input.consume(size);
  return last;
}

/** Opens the window on more whole lines, if there are any. The next read will meet any error. */
function tryOpenWindow(input: Input, rules: LineRules): boolean {
  const end = findEnd(input, rules, 0);
  try {
    if (end >= 0) input.window.open(rules, 0, end);
    return end >= 0;
  } catch {
    return false;
  }
}

const INCOMPLETE = -1;
const OVERLONG = -2;

/** The offset just after the ending of the line that starts at `from`, or why there is none. */
function findEnd(input: Input, rules: LineRules, from: number): number {
  const { queue: { bytes, start, size }, charset } = input;
  const { ending, maxLength } = rules;
  const width = charset.width;
  const last = Math.min(size - width, from + maxLength);
  let at = Math.max(from, input.searchedFor(ending));
  for (; at <= last; at += width) {
    if (width === 1) at = skipPrintable(bytes, start + at, start + last) - start;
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

/** The index of the first byte that could be CR or LF, or else `last`. */
function skipPrintable(bytes: Uint8Array, index: number, last: number): number {
  while (index < last && bytes[index] > CR) index++;
  return index;
}

/** How many code units the ending has that starts with `unit`, or 0 if none does. */
function endingLength(ending: LineEnding, unit: number, next: number | undefined): number {
  if (unit === LF) return ending === "any" || ending === "\n" ? 1 : 0;
  if (ending === "\n") return 0;
  if (ending !== "\r" && next === LF) return 2;
  return ending === "\r\n" ? 0 : 1;
}
