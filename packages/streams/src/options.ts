import { checkChoice, checkDelay, checkInteger, checkOptions, UsageError } from "@pendant/futures";
import { Charset } from "./charset.ts";

export const KIB = 1024;
export const MIB = 1024 * KIB;
/** The most that an endpoint of this package hands over at once. */
export const CHUNK_SIZE = 64 * KIB;
/** The most that a sink has in flight. */
export const MAX_SEND = 256 * KIB;
/** Keeps every offset a small integer, and every line within what a string can hold. */
const MAX_LENGTH = 500 * MIB;

/**
 * The time limit of one call.
 *
 * If other code holds up the event loop past the deadline, what arrived meanwhile still wins. The
 * call waits on while those bytes are handed over, at most for about as long again as it was late.
 */
export interface TimeoutOptions {
  /** Milliseconds for the whole call. By default the stream's `timeout`, which is none. */
  readonly timeout?: number;
}

export const TIMEOUT_KEYS = ["timeout"] as const;

/** The timeout that `options` asks for, or else `fallback`. */
export function timeoutOf(options: TimeoutOptions | undefined, fallback: number): number {
  return options?.timeout === undefined ? fallback : checkDelay(options.timeout, "timeout");
}

/** `timeoutOf`, for a call that has no other option. */
export function onlyTimeoutOf(
  options: TimeoutOptions | undefined,
  fallback: number,
  caller: string,
): number {
  if (options === undefined) return fallback;
  checkOptions(options, TIMEOUT_KEYS, caller);
  return timeoutOf(options, fallback);
}

/** Gives `length` back if it is a usable number of bytes. */
export function checkLength(length: number, name: string, least = 0): number {
  return checkInteger(length, name, least, MAX_LENGTH);
}

export function checkString(text: string, name: string): string {
  if (typeof text === "string") return text;
  throw new UsageError(`${name} must be a string, not ${describe(text)}.`);
}

/** Those of `options` that are among `keys`. */
export function pick<Options extends object, Key extends keyof Options>(
  options: Options | undefined,
  keys: readonly Key[],
): Pick<Options, Key> {
  return Object.fromEntries(keys.map((key) => [key, options?.[key]])) as Pick<Options, Key>;
}

/** Names the type of a value that was not what a call needs. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return `a value of type ${typeof value === "object" ? value.constructor?.name : typeof value}`;
}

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

/**
 * How a reader decodes text, and the defaults for each of its reads. A text read drops a byte-order
 * mark at the start of the input, and `"utf-16"` takes its byte order from that mark.
 */
export interface ReaderOptions extends LineOptions, NumberOptions {
  /** A `TextDecoder` label for UTF-8 (the default), UTF-16 or a single-byte encoding. */
  readonly encoding?: string;
  /** Whether malformed text throws `EncodingError`. Otherwise it is read as U+FFFD. */
  readonly fatal?: boolean;
}

/** Checked `LineOptions`. */
export type LineRules = Required<LineOptions>;

export const READ_KEYS = ["timeout", "maxLength"] as const;
export const LINE_KEYS = [...READ_KEYS, "ending", "keepEnding"] as const;
export const NUMBER_KEYS = ["timeout", "byteOrder"] as const;
export const READER_KEYS = [...LINE_KEYS, "byteOrder", "encoding", "fatal"] as const;

const ENDINGS: readonly LineEnding[] = ["any", "\n", "\r\n", "\r"];

const DEFAULT_MAX_LENGTH = 10 * MIB;
export const DEFAULT_LINE_RULES: LineRules = {
  timeout: Infinity,
  maxLength: 4 * MIB,
  ending: "any",
  keepEnding: false,
};

/** Checks `options`, and fills in the defaults. */
export function readerSettings(
  options: ReaderOptions | undefined,
  caller: string,
): { rules: LineRules; maxLength: number; isLittleEndian: boolean; charset: Charset } {
  checkOptions(options, READER_KEYS, caller);
  return {
    rules: lineRulesOf(options, DEFAULT_LINE_RULES),
    maxLength: maxLengthOf(options, DEFAULT_MAX_LENGTH),
    isLittleEndian: isLittleEndian(options, true),
    charset: new Charset(options?.encoding ?? "utf-8", options?.fatal ?? false),
  };
}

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

/**
 * The limits of a writer. Its `timeout` is the default for each of its calls.
 *
 * A writer adds no byte-order mark. `"utf-16"` is little-endian, unless a `Duplex` has read a mark
 * that says otherwise. So to append to a file, name its byte order, as in `"utf-16be"`.
 */
export interface WriterOptions extends TimeoutOptions {
  /**
   * How many accepted bytes may await the sink before writes wait for room. A larger write is
   * accepted once there are none. 64 KiB by default.
   */
  readonly capacity?: number;
  /** The most bytes in one write, and in all the writes that wait for room. 16 MiB by default. */
  readonly maxLength?: number;
  /** What `writeLine` adds. `"\n"` by default. */
  readonly newline?: string;
  /** A `TextDecoder` label for UTF-8 (the default), UTF-16 or a single-byte encoding. */
  readonly encoding?: string;
}

export const WRITER_KEYS = ["timeout", "capacity", "maxLength", "newline", "encoding"] as const;

/** Checked `WriterOptions`. There is no `charset` for UTF-8, which has a faster path. */
type WriterSettings = Required<Omit<WriterOptions, "encoding">> & { charset: Charset | undefined };

/** Checks `options`, and fills in the defaults. */
export function writerSettings(options: WriterOptions | undefined, caller: string): WriterSettings {
  checkOptions(options, WRITER_KEYS, caller);
  const { newline = "\n", encoding } = options ?? {};
  const charset = encoding === undefined ? undefined : new Charset(encoding, false);
  return {
    timeout: timeoutOf(options, Infinity),
    capacity: checkLength(options?.capacity ?? CHUNK_SIZE, "capacity"),
    maxLength: checkLength(options?.maxLength ?? 16 * MIB, "maxLength", 1),
    newline: checkString(newline, "newline"),
    charset: charset?.name === "utf-8" ? undefined : charset,
  };
}

/** The options of both directions. `timeout` and `encoding` are for both, and `maxLength` for reads. */
export interface DuplexOptions extends ReaderOptions, Omit<WriterOptions, "maxLength"> {
  /** The writing direction's `maxLength`. */
  readonly maxWriteLength?: number;
}

export const DUPLEX_KEYS = [...READER_KEYS, "capacity", "newline", "maxWriteLength"] as const;

/** Checks `options`, and gives those of each direction. */
export function splitOptions(
  options: DuplexOptions | undefined,
  caller: string,
): { reading?: ReaderOptions; writing?: WriterOptions } {
  if (options === undefined) return {};
  checkOptions(options, DUPLEX_KEYS, caller);
  const reading = pick(options, READER_KEYS);
  const writing = { ...pick(options, WRITER_KEYS), maxLength: options.maxWriteLength };
  readerSettings(reading, caller);
  writerSettings(writing, caller);
  return { reading, writing };
}
