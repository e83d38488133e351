import { UsageError } from "@pendant/futures";
import { describe } from "../options.ts";
import type { Charset } from "../charset.ts";
import type { Input } from "./input.ts";

/** What `readUntil` looks for: text, one byte, or several bytes in a row. */
export type Delimiter = string | number | Uint8Array;

/** Delimiters as bytes, ready to be searched for. */
export class Patterns {
  readonly charset: Charset;
  readonly sequences: Uint8Array[];
  readonly longest: number;
  /** 1 for each byte that some delimiter ends in. */
  readonly lastBytes: Uint8Array = new Uint8Array(256);
  /** The byte that all of them end in, or -1. */
  readonly lastByte: number;
  private readonly given: Delimiter[];

  constructor(delimiters: readonly Delimiter[], charset: Charset) {
    this.charset = charset;
    this.sequences = delimiters.map((delimiter) => bytesOf(delimiter, charset));
    this.given = delimiters.map((one, i) => typeof one === "object" ? this.sequences[i] : one);
    this.longest = Math.max(...this.sequences.map((sequence) => sequence.length));
    for (const sequence of this.sequences) this.lastBytes[sequence.at(-1)!] = 1;
    const first = this.lastBytes.indexOf(1);
    this.lastByte = this.lastBytes.includes(1, first + 1) ? -1 : first;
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

/** What one `readUntil` asks for. */
export interface Search {
  /** The delimiter or the list, as it was passed. */
  readonly asked: unknown;
  readonly delimiters: readonly Delimiter[];
  readonly maxLength: number;
  patterns: Patterns;
}

/** Gives the last search again if it is for the same string or byte, which cannot have changed. */
export function searchFor(
  input: Input,
  asked: Delimiter | readonly Delimiter[],
  maxLength: number,
): Search {
  const last = input.search;
  const isSame = last !== undefined && last.asked === asked && last.maxLength === maxLength;
  if (isSame && typeof asked !== "object") return last;
  const delimiters = Array.isArray(asked) ? asked : [asked];
  return input.search = { asked, delimiters, maxLength, patterns: patternsFor(input, delimiters) };
}

export function patternsFor(input: Input, delimiters: readonly Delimiter[]): Patterns {
  const last = input.search?.patterns;
  if (last?.isFor(delimiters, input.charset)) return last;
  const strings = delimiters.filter((delimiter) => typeof delimiter === "string").length;
  if (delimiters.length === 0 || strings > 0 && strings < delimiters.length) {
    throw new UsageError("readUntil needs at least one delimiter, and all strings or none.");
  }
  return new Patterns(delimiters, input.charset);
}

function bytesOf(delimiter: Delimiter, charset: Charset): Uint8Array {
  try {
    if (typeof delimiter === "string" && delimiter !== "") return charset.encode(delimiter);
  } catch (cause) {
    const message = `${charset.name} has no "${delimiter}", so this delimiter can never match.`;
    throw new UsageError(message, { cause });
  }
  if (delimiter instanceof Uint8Array && delimiter.length > 0) return new Uint8Array(delimiter);
  if (typeof delimiter === "number" && delimiter === (delimiter & 0xff)) {
    return Uint8Array.of(delimiter);
  }
  const given = typeof delimiter === "number" ? delimiter : describe(delimiter);
  throw new UsageError(
    `A delimiter must be a byte from 0 to 255, or a string or Uint8Array that is not empty: got ${given}.`,
  );
}

export function occursAt(bytes: Uint8Array, index: number, sequence: Uint8Array): boolean {
  for (let i = 0; i < sequence.length; i++) if (bytes[index + i] !== sequence[i]) return false;
  return true;
}
