import type { Match } from "../results.ts";
import { Limited } from "./bytes.ts";
import type { Input } from "./input.ts";
import { type Delimiter, occursAt, type Patterns, patternsFor } from "./patterns.ts";
import { overLimit } from "./read.ts";

/** What `readUntil` gives: text for a string delimiter, and bytes for any other. */
export type MatchOf<D extends Delimiter> = Match<
  D extends string ? string : Uint8Array<ArrayBuffer>,
  D
>;

export class Until<D extends Delimiter> extends Limited<MatchOf<D>> {
  declare private readonly delimiters: readonly D[];
  declare private readonly isText: boolean;
  declare private patterns: Patterns;

  constructor(maxLength: number, input: Input, delimiter: D | readonly D[]) {
    super(maxLength);
    this.delimiters = Array.isArray(delimiter) ? delimiter : [delimiter];
    this.isText = typeof this.delimiters[0] === "string";
    this.patterns = patternsFor(input, this.delimiters);
  }

  take(input: Input): MatchOf<D> | undefined {
    const from = this.isText ? input.textOffset() : 0;
    if (input.charset !== this.patterns.charset) {
      this.patterns = patternsFor(input, this.delimiters);
    }
    const { patterns } = this;
    const { lastBytes } = patterns;
    const { bytes, start, size } = input.queue;
    const limit = from + this.maxLength + patterns.longest;
    const stop = start + Math.min(size, limit);
    for (let at = start + Math.max(from, input.searchedFor(patterns)); at < stop; at++) {
      if (lastBytes[bytes[at]] === 0) continue;
      const index = this.matchEndingAt(input, from, at + 1 - start);
      if (index >= 0) return this.takeMatch(input, from, at + 1 - start, index);
    }
    input.noteSearched(patterns, stop - start);
    if (size >= limit) throw overLimit("delimiter", this.maxLength);
    return undefined;
  }

  /** The index of the longest delimiter that ends at offset `end`, or -1. */
  private matchEndingAt({ queue, charset }: Input, from: number, end: number): number {
    if (this.isText && (end - from) % charset.width !== 0) return -1;
    const { sequences } = this.patterns;
    let best = -1;
    for (let i = 0; i < sequences.length; i++) {
      const { length } = sequences[i];
      if (length > end - from || best >= 0 && length <= sequences[best].length) continue;
      if (occursAt(queue.bytes, queue.start + end - length, sequences[i])) best = i;
    }
    return best;
  }

  private takeMatch(input: Input, from: number, end: number, index: number): MatchOf<D> {
    const to = end - this.patterns.sequences[index].length;
    if (to - from > this.maxLength) throw overLimit("delimiter", this.maxLength);
    const data = this.isText ? input.decode(from, to) : input.queue.copy(to);
    input.consume(end);
    return { status: "data", data, delimiter: this.delimiters[index] } as MatchOf<D>;
  }
}
