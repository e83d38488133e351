import { UsageError } from "@pendant/futures";

/** Gives `count` if it is a whole number from 1 to `max`. `what` starts the error message. */
export function checkCount(count: number, what: string, max?: number): number {
  if (Number.isSafeInteger(count) && count >= 1 && (max === undefined || count <= max)) {
    return count;
  }
  const range = max === undefined ? "of at least 1" : `from 1 to ${max}`;
  const given = typeof count === "number" ? count : typeof count;
  throw new UsageError(`${what} must be a whole number ${range}, but got ${given}.`);
}
