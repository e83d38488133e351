/** The runtimes, in the order of the tables. */
export const RUNTIMES = ["deno", "bun", "node"] as const;
export type Runtime = typeof RUNTIMES[number];

/** The names of Pendant's own contenders: the three ways to call it. */
export const OWN = ["yield*", "await", "pend"] as const;
/** The name of hand-written code that uses no library. */
export const BARE = "bare";
/** The name of the leanest possible thenable: the least that an engine charges for our `await`. */
export const THENABLE = "thenable";
/** The name of the leanest scheduler of generators: the same for our `yield*`. */
export const GENERATORS = "generators";
/** The name of Pendant's `await` where no task can cancel it. */
export const OUTSIDE = "await, outside a task";
/** Whole effect systems. They are compared apart from the other libraries. */
export const FRAMEWORKS = ["Effect", "Effection"];

/** One batch of a row's work. It gives the row's `expected` result, or its `metrics`. */
export type Batch = () => unknown;

/** Does the untimed set-up, and gives the batch and any teardown. */
export type Contender = () => Prepared | Promise<Prepared>;
export type Prepared = Batch | { run: Batch; close(): unknown };

export interface Metric {
  readonly unit: string;
  readonly better: "lower" | "higher";
}

interface Common {
  /** Unique, and says what one operation is. */
  readonly name: string;
  readonly contenders: Readonly<Record<string, Contender>>;
  /** The runtimes of each contender that does not work on all three. */
  readonly only?: Readonly<Record<string, readonly Runtime[]>>;
  /** Contenders whose figure on this runtime stands in on those where they do not work. */
  readonly standIn?: Readonly<Record<string, Runtime>>;
  /** Rows of one workload count once in a median, together. By default a row is its own. */
  readonly workload?: string;
  /** A row that counts in no median: a whole program, or a measure of something other than speed. */
  readonly footprint?: boolean;
  /** A row that `--quick` runs. */
  readonly headline?: boolean;
}

/** A row that tinybench times. Its figure is nanoseconds per operation. */
export interface TimedRow extends Common {
  /** How many operations one batch does. */
  readonly operations: number;
  /** What every batch must give. */
  readonly expected: unknown;
  /** Milliseconds of warm-up, for a row that takes longer than most to settle. */
  readonly warmUp?: number;
}

/**
 * A row whose batch runs once in each process, and gives a number for each metric. Only the
 * first counts in a median.
 */
export interface MeasuredRow extends Common {
  readonly metrics: Readonly<Record<string, Metric>>;
}

export type Row = TimedRow | MeasuredRow;

/** The names of the whole programs' rows begin so. */
export const WHOLE = "whole: ";

/** A row whose contenders are standalone programs. Each is given as its flags for whole/measure.ts. */
export interface WholeRow extends Omit<MeasuredRow, "contenders"> {
  readonly program: string;
  readonly contenders: Readonly<Record<string, readonly string[]>>;
}

export type AnyRow = Row | WholeRow;

export function isOwn(contender: string): boolean {
  return contender === OUTSIDE || (OWN as readonly string[]).includes(contender);
}

export function isPeer(contender: string): boolean {
  return !isOwn(contender) && ![BARE, THENABLE, GENERATORS].includes(contender);
}

/** The metrics of any row. A timed one has a single, unnamed metric. */
export function metricsOf(row: AnyRow): Readonly<Record<string, Metric>> {
  return "metrics" in row ? row.metrics : { "": { unit: "ns", better: "lower" } };
}
