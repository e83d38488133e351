import { UsageError } from "@pendant/futures";
import { describe } from "../options.ts";
import type { Match } from "../results.ts";
import { SizedRead } from "./bytes.ts";
import type { Charset } from "./charset.ts";
import type { Input } from "./input.ts";
import { overLimit } from "./read.ts";

/** What `readUntil` looks for: text, one byte, or several bytes in a row. */
export type Delimiter = string | number | Uint8Array;

/** What `readUntil` gives: text for a string delimiter, and bytes for any other. */
export type MatchOf<D extends Delimiter> = Match<
  D extends string ? string : Uint8Array<ArrayBuffer>,
  D
>;

/** Delimiters as bytes, ready to be searched for. */
class Patterns {
  readonly charset: Charset;
  readonly sequences: Uint8Array[];
  readonly longest: number;
  /** 1 for each byte that some delimiter ends in. */
  readonly lastBytes = new Uint8Array(256);
  private readonly given: Delimiter[];

  constructor(delimiters: readonly Delimiter[], charset: Charset) {
    this.charset = charset;
    this.sequences = delimiters.map((delimiter) => bytesOf(delimiter, charset));
    this.given = delimiters.map((one, i) => typeof one === "object" ? this.sequences[i] : one);
    this.longest = Math.max(...this.sequences.map((sequence) => sequence.length));
    for (const sequence of this.sequences) this.lastBytes[sequence.at(-1)!] = 1;
  }

  isFor(delimiters: readonly Delimiter[], charset: Charset): boolean {
    if (charset !== this.charset || delimiters.length !== this.given.length) return false;
    for (let i = 0; i < delimiters.length; i++) {
      const own = this.given[i];
      const other = delimiters[i];
      if (own === other) continue;
      if (typeof own !== "object" || typeof other !== "object") return false;
      if (own.length !== other.length || !occursAt(other, 0, own)) return false;
    }
    return true;
  }
}

/** What each input last looked for. A loop asks for the same again, often in a new array. */
const latest = new WeakMap<Input, Patterns>();

export class UntilRead<D extends Delimiter> extends SizedRead<MatchOf<D>> {
  declare private readonly delimiters: readonly D[];
  declare private readonly isText: boolean;
  declare private patterns: Patterns;

  constructor(input: Input, timeout: number, maxLength: number, delimiter: D | readonly D[]) {
    const delimiters: readonly D[] = Array.isArray(delimiter) ? delimiter : [delimiter];
    const patterns = patternsFor(input, delimiters);
    super(input, timeout, maxLength);
    this.delimiters = delimiters;
    this.isText = typeof delimiters[0] === "string";
    this.patterns = patterns;
  }

  protected take(input: Input): MatchOf<D> | undefined {
    const from = this.isText ? input.textOffset() : 0;
    if (input.charset !== this.patterns.charset) {
      this.patterns = patternsFor(input, this.delimiters);
    }
    const { patterns } = this;
    const { lastBytes } = patterns;
    const { bytes, start, size } = input.queue;
    const limit = from + this.length + patterns.longest;
    const stop = start + Math.min(size, limit);
    for (let at = start + Math.max(from, input.searchedFor(patterns)); at < stop; at++) {
      if (lastBytes[bytes[at]] === 0) continue;
      const index = this.matchEndingAt(input, from, at + 1 - start);
      if (index >= 0) return this.takeMatch(input, from, at + 1 - start, index);
    }
    input.noteSearched(patterns, stop - start);
    if (size >= limit) throw overLimit("delimiter", this.length);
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
    if (to - from > this.length) throw overLimit("delimiter", this.length);
    const data = this.isText ? input.decode(from, to) : input.queue.copy(to);
    input.consume(end);
    return { status: "data", data, delimiter: this.delimiters[index] } as MatchOf<D>;
  }
}

function patternsFor(input: Input, delimiters: readonly Delimiter[]): Patterns {
  let patterns = latest.get(input);
  if (patterns?.isFor(delimiters, input.charset)) return patterns;
  const strings = delimiters.filter((delimiter) => typeof delimiter === "string").length;
  if (delimiters.length === 0 || strings > 0 && strings < delimiters.length) {
    throw new UsageError("readUntil needs at least one delimiter, and all strings or none.");
  }
  latest.set(input, patterns = new Patterns(delimiters, input.charset));
  return patterns;
}

function bytesOf(delimiter: Delimiter, charset: Charset): Uint8Array {
  if (typeof delimiter === "string" && delimiter !== "") return charset.encode(delimiter);
  if (delimiter instanceof Uint8Array && delimiter.length > 0) return new Uint8Array(delimiter);
  if (typeof delimiter === "number" && delimiter === (delimiter & 0xff)) {
    return Uint8Array.of(delimiter);
  }
  const given = typeof delimiter === "number" ? delimiter : describe(delimiter);
  throw new UsageError(
    `A delimiter must be a byte from 0 to 255, or a string or Uint8Array that is not empty: got ${given}.`,
  );
}

function occursAt(bytes: Uint8Array, index: number, sequence: Uint8Array): boolean {
  for (let i = 0; i < sequence.length; i++) if (bytes[index + i] !== sequence[i]) return false;
  return true;
}
