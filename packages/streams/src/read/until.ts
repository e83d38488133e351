import { overLimit } from "../errors.ts";
import type { Match } from "../results.ts";
import type { Input } from "./input.ts";
import { type Delimiter, occursAt, patternsFor, type Search } from "./patterns.ts";

/** What `readUntil` gives: text for a string delimiter, and bytes for any other. */
export type MatchOf<D extends Delimiter> = Match<
  D extends string ? string : Uint8Array<ArrayBuffer>,
  D
>;

export function takeUntil<D extends Delimiter>(
  input: Input,
  search: Search,
): MatchOf<D> | undefined {
  const { delimiters, maxLength } = search;
  const isText = typeof delimiters[0] === "string";
  const from = isText ? input.textOffset() : 0;
  if (input.charset !== search.patterns.charset) search.patterns = patternsFor(input, delimiters);
  const { patterns } = search;
  const { lastByte, lastBytes, sequences } = patterns;
  const { queue } = input;
  const { bytes, start, size } = queue;
  const limit = from + maxLength + patterns.longest;
  const stop = Math.min(size, limit);
  for (let end = Math.max(from, input.searchedFor(patterns)); end < stop;) {
    if (lastByte >= 0) end = queue.seek(end, stop, lastByte, 1);
    else while (end < stop && lastBytes[bytes[start + end]] === 0) end++;
    if (end++ === stop) break;
    if (isText && (end - from) % input.charset.width !== 0) continue;
    const index = longestSuffix(sequences, bytes, start + from, start + end);
    if (index < 0) continue;
    const to = end - sequences[index].length;
    if (to - from > maxLength) throw overLimit("delimiter", maxLength);
    const data = isText ? input.decode(from, to) : queue.copy(to);
    input.consume(end);
    return { status: "data", data, delimiter: delimiters[index] } as MatchOf<D>;
  }
  input.noteSearched(patterns, stop);
  if (size >= limit) throw overLimit("delimiter", maxLength);
  return undefined;
}

/** The index of the longest of `sequences` that the bytes from `from` to `end` end in, or -1. */
function longestSuffix(
  sequences: Uint8Array[],
  bytes: Uint8Array,
  from: number,
  end: number,
): number {
  let best = -1;
  for (let i = 0; i < sequences.length; i++) {
    const { length } = sequences[i];
    if (length > end - from || best >= 0 && length <= sequences[best].length) continue;
    if (occursAt(bytes, end - length, sequences[i])) best = i;
  }
  return best;
}
