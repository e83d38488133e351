import { UsageError } from "./errors.ts";

/**
 * Checks that `options` is absent, or has only `known` keys. `caller` names the function.
 * @throws {UsageError} for any other key, whatever its value, suggesting the nearest known one.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkOptions } from "@pendant/futures";
 *
 * const settings = JSON.parse('{ "retrys": 3 }');
 * assert.throws(
 *   () => checkOptions(settings, ["retries", "timeout"], "openModem"),
 *   /openModem has no option "retrys". Did you mean "retries"\?/,
 * );
 * ```
 */
export function checkOptions<Options extends object>(
  options: Options | undefined,
  known: readonly (keyof Options & string)[],
  caller: string,
): void {
  if (options === undefined) return;
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new UsageError(
      `${caller} takes its options in an object, { ${known.join(", ")} }, not ${show(options)}.`,
    );
  }
  for (const key in options) if (!known.includes(key)) throw unknownOption(key, known, caller);
}

/**
 * Gives `value` back if it is a whole number from `min` to `max`. A `max` of `Infinity` allows
 * that value too. `what` starts the error message.
 * @throws {UsageError} otherwise.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkInteger } from "@pendant/futures";
 *
 * const checkUnit = (unit: number) => checkInteger(unit, "A Modbus unit", 1, 247);
 * assert.equal(checkUnit(17), 17);
 * assert.throws(() => checkUnit(300), /A Modbus unit must be a whole number from 1 to 247/);
 * ```
 */
export function checkInteger(value: number, what: string, min: number, max?: number): number {
  const isWhole = Number.isSafeInteger(value) || (value === Infinity && max === Infinity);
  if (isWhole && value >= min && (max === undefined || value <= max)) return value;
  const range = max === undefined ? `of at least ${min}` : `from ${min} to ${max}`;
  throw new UsageError(`${what} must be a whole number ${range}, not ${show(value)}.`);
}

/**
 * Gives `ms` back if it is a usable time, and at least `min`. Zero and less mean now, and
 * `Infinity` never.
 * @throws {UsageError} for NaN, for less than `min`, and for anything that is not a number.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkDelay } from "@pendant/futures";
 *
 * assert.equal(checkDelay(250, "The settling time"), 250);
 * assert.throws(() => checkDelay(Number("soon"), "The settling time"), /milliseconds, not NaN/);
 * ```
 */
export function checkDelay(ms: number, what = "A delay", min: number = -Infinity): number {
  if (typeof ms === "number" && ms >= min) return ms;
  throw new UsageError(
    ms < min && typeof ms === "number"
      ? `${what} must be ${min} or more, not ${ms}.`
      : `${what} must be a number of milliseconds, not ${show(ms)}. Use Infinity for no limit.`,
  );
}

/**
 * Gives `value` back if it is one of `choices`.
 * @throws {UsageError} otherwise.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { checkChoice } from "@pendant/futures";
 *
 * const checkGain = (gain: number) => checkChoice(gain, "The gain", [1, 2, 4]);
 * assert.equal(checkGain(2), 2);
 * assert.throws(() => checkGain(3), /The gain must be one of 1, 2, 4, not 3/);
 * ```
 */
export function checkChoice<T>(value: T, what: string, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  throw new UsageError(
    `${what} must be one of ${choices.map(show).join(", ")}, not ${show(value)}.`,
  );
}

function show(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value);
  if (Object(value) !== value && typeof value !== "bigint") return String(value);
  return Array.isArray(value) ? "an array" : `a value of type ${typeof value}`;
}

function unknownOption(key: string, known: readonly string[], caller: string): UsageError {
  const distance = (name: string): number => editDistance(key.toLowerCase(), name.toLowerCase());
  const [nearest] = known.toSorted((a, b) => distance(a) - distance(b));
  const others = known.length > 1 ? ` Its options are ${known.join(", ")}.` : "";
  return new UsageError(`${caller} has no option "${key}". Did you mean "${nearest}"?${others}`);
}

/** The Levenshtein distance. */
function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + (a[i] === b[j] ? 0 : 1)));
    }
    row = next;
  }
  return row[b.length];
}
