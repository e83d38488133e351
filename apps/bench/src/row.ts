/** The runtimes, in the order of the tables. */
export const RUNTIMES = ["deno", "bun", "node"] as const;
export type Runtime = typeof RUNTIMES[number];

/** The names of Pendant's own contenders: the three ways to call it. */
export const OWN = ["yield*", "await", "pend"] as const;
/** The name of hand-written code that uses no library. */
export const BARE = "bare";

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
  /** A headline row: run by `--quick`, and drawn in the chart. */
  readonly headline?: boolean;
  /** Rows of one family differ only in size, and show how cost grows. */
  readonly growth?: { readonly family: string; readonly size: number };
}

/** A row that tinybench times. Its figure is nanoseconds per operation. */
export interface TimedRow extends Common {
  /** How many operations one batch does. */
  readonly operations: number;
  /** What every batch must give. */
  readonly expected: unknown;
}

/** A row whose batch runs once in each process, and gives a number for each metric. */
export interface MeasuredRow extends Common {
  readonly metrics: Readonly<Record<string, Metric>>;
}

export type Row = TimedRow | MeasuredRow;

export function isOwn(contender: string): boolean {
  return (OWN as readonly string[]).includes(contender);
}

/** The metrics of any row. A timed one has a single, unnamed metric. */
export function metricsOf(row: Row): Readonly<Record<string, Metric>> {
  return "metrics" in row ? row.metrics : { "": { unit: "ns", better: "lower" } };
}
