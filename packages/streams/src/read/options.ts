import { checkChoice, checkLength, MIB, timeoutOf, type TimeoutOptions } from "../options.ts";

/** The limits of one read. */
export interface ReadOptions extends TimeoutOptions {
  /** The most bytes that it may gather: by default 4 MiB for a line, and otherwise 10 MiB. */
  readonly maxLength?: number;
}

/** What ends a line. `"any"` is LF, CRLF or a lone CR. */
export type LineEnding = "any" | "\n" | "\r\n" | "\r";

/** How to read a line. */
export interface LineOptions extends ReadOptions {
  /** What ends a line. `"any"` by default. */
  readonly ending?: LineEnding;
  /** Leaves the ending on the line. With `"any"`, a CR then waits for the byte after it. */
  readonly keepEnding?: boolean;
}

/** How to read a number. */
export interface NumberOptions extends TimeoutOptions {
  /** Which end of a number comes first. `"little"` by default. */
  readonly byteOrder?: "little" | "big";
}

/** How a reader decodes text, and the defaults for each of its reads. */
export interface ReaderOptions extends LineOptions, NumberOptions {
  /** A `TextDecoder` label for UTF-8 (the default), UTF-16 or a single-byte encoding. */
  readonly encoding?: string;
  /** Whether malformed text throws `EncodingError`. Otherwise it is read as U+FFFD. */
  readonly fatal?: boolean;
}

/** Checked `LineOptions`. */
export type LineRules = Required<LineOptions>;

const ENDINGS: readonly LineEnding[] = ["any", "\n", "\r\n", "\r"];

export const DEFAULT_MAX_LENGTH = 10 * MIB;
export const DEFAULT_LINE_RULES: LineRules = {
  timeout: Infinity,
  maxLength: 4 * MIB,
  ending: "any",
  keepEnding: false,
};

export function maxLengthOf(options: ReadOptions | undefined, fallback: number): number {
  return options?.maxLength === undefined ? fallback : checkLength(options.maxLength, "maxLength");
}

export function lineRulesOf(options: LineOptions | undefined, fallback: LineRules): LineRules {
  if (options === undefined) return fallback;
  const timeout = timeoutOf(options, fallback.timeout);
  const { ending, keepEnding = fallback.keepEnding } = options;
  return {
    timeout,
    maxLength: maxLengthOf(options, fallback.maxLength),
    ending: ending === undefined ? fallback.ending : checkChoice(ending, "ending", ENDINGS),
    keepEnding,
  };
}

export function isLittleEndian(options: NumberOptions | undefined, fallback: boolean): boolean {
  if (options?.byteOrder === undefined) return fallback;
  return checkChoice(options.byteOrder, "byteOrder", ["little", "big"]) === "little";
}
