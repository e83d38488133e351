import { checkChoice, checkInteger, UsageError } from "@pendant/futures";

/** Bytes to send. They are copied at the call, so the caller may reuse them at once. */
export type BytesLike = Uint8Array | readonly number[];

/** Copies `bytes`, refusing any value that would not survive being stored in a byte. */
export function copyBytes(bytes: BytesLike): Uint8Array {
  if (bytes instanceof Uint8Array) return new Uint8Array(bytes);
  if (Array.isArray(bytes)) return Uint8Array.from(bytes, (byte) => checkByte(byte, "A byte"));
  throw new UsageError(`Give bytes as a Uint8Array or an array of numbers, not ${show(bytes)}.`);
}

/** Gives `value` back if it fits in a byte. */
export function checkByte(value: number, what: string): number {
  return checkInteger(value, what, 0, 0xff);
}

/** Converts a time of up to `max` milliseconds to microseconds, never rounding it down to none. */
export function toMicroseconds(ms: number, what: string, max: number): number {
  if (typeof ms === "number" && ms >= 0 && ms <= max) {
    return ms === 0 ? 0 : Math.max(1, Math.round(ms * 1000));
  }
  throw new UsageError(`${what} must be from 0 to ${max} milliseconds, not ${show(ms)}.`);
}

/** Gives an optional switch, which is off by default. */
export function checkFlag(value: boolean | undefined, what: string): boolean {
  return value !== undefined && checkChoice(value ?? false, what, [true, false]);
}

/** Gives `items` back if it is an array of 1 to `max` things. */
export function checkList<T>(items: readonly T[], what: string, max: number): readonly T[] {
  if (Array.isArray(items) && items.length > 0 && items.length <= max) return items;
  throw new UsageError(`Give an array of 1 to ${max} ${what}, not ${show(items)}.`);
}

/** Gives `path` back if the system could be given it whole. */
export function checkPath(path: string): string {
  if (typeof path === "string" && !path.includes("\0")) return path;
  throw new UsageError(`A device's path must be a string with no NUL, not ${show(path)}.`);
}

/** A value as an error message quotes it. */
export function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (typeof value !== "object" || value === null) return String(value);
  return `a value of type ${value.constructor?.name ?? "Object"}`;
}

/** A number as data sheets write it. */
export function hex(value: number): string {
  return `0x${value.toString(16).padStart(2, "0")}`;
}
