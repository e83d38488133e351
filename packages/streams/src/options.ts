import { UsageError } from "@pendant/futures";
import { checkDelay } from "@pendant/futures/driver";

export const KIB = 1024;
export const MIB = 1024 * KIB;
/** The most that an endpoint of this package hands over at once. */
export const CHUNK_SIZE = 64 * KIB;
/** The most that a sink has in flight, so that a large write over a slow link is seen to move. */
export const MAX_SEND = 256 * KIB;
/** Keeps every offset a small integer, and every line within what a string can hold. */
const MAX_LENGTH = 500 * MIB;

/** The time limit of one call. */
export interface TimeoutOptions {
  /** Milliseconds for the whole call. By default the stream's `timeout`, which is none. */
  readonly timeout?: number;
}

/** The timeout that `options` asks for, or else `fallback`. */
export function timeoutOf(options: TimeoutOptions | undefined, fallback: number): number {
  if (options === undefined) return fallback;
  if (typeof options !== "object" || options === null) {
    throw new UsageError(
      `Options go in an object, such as { timeout, maxLength }: got ${options}.`,
    );
  }
  return options.timeout === undefined ? fallback : checkDelay(options.timeout, "timeout");
}

/** Gives `length` back if it is a usable number of bytes. */
export function checkLength(length: number, name: string, least = 0): number {
  if (Number.isInteger(length) && length >= least && length <= MAX_LENGTH) return length;
  throw new UsageError(
    `${name} must be a whole number of bytes from ${least} to ${MAX_LENGTH}, not ${length}.`,
  );
}

/** Gives `value` back if it is one of `choices`. */
export function checkChoice<T>(value: T, name: string, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  const list = choices.map((choice) => JSON.stringify(choice)).join(", ");
  throw new UsageError(`${name} must be one of ${list}, not ${JSON.stringify(value)}.`);
}

/** Names the type of a value that was not what a call needs. */
export function describe(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return `a value of type ${typeof value === "object" ? value.constructor?.name : typeof value}`;
}
