/** One error of a task. No outcome outweighs one that declared cleanup threw, or did not end. */
export type Failure = { readonly error: unknown; readonly isCleanup: boolean };

/** The aggregates made here, which may be opened again, with their errors. A user's stay whole. */
const combined = new WeakMap<object, Set<unknown>>();

/** A larger aggregate grows in place, since a copy in each scope would take quadratic time. */
const MAX_COPIED = 64;

/** The separate failures that `error` stands for, first failure first. */
export function causes(error: unknown): unknown[] {
  if (!(error instanceof Error)) return [error];
  if (combined.has(error)) return (error as AggregateError).errors;
  if (error.name !== "SuppressedError") return [error];
  const { suppressed: earlier, error: later } = error as SuppressedError;
  return [...causes(earlier), ...causes(later)];
}

/** One error as it is; several as one flat `AggregateError`, first failure first. */
export function combine(errors: readonly unknown[]): unknown {
  if (errors.length === 1) return errors[0];
  const large = errors.findIndex((error) => (combined.get(error!)?.size ?? 0) > MAX_COPIED);
  if (large >= 0) return extend(errors, large);
  const distinct = new Set(errors.flatMap(causes));
  if (distinct.size === 1) return [...distinct][0];
  const aggregate = new AggregateError(distinct, summary([...distinct]));
  combined.set(aggregate, distinct);
  return aggregate;
}

/** Adds the other errors to the aggregate at `index`. */
function extend(errors: readonly unknown[], index: number): AggregateError {
  const aggregate = errors[index] as AggregateError;
  const known = combined.get(aggregate)!;
  const newIn = (some: readonly unknown[]): unknown[] =>
    some.filter((error) => error !== aggregate).flatMap(causes)
      .filter((cause) => !known.has(cause) && known.add(cause));
  for (const cause of newIn(errors.slice(0, index)).reverse()) aggregate.errors.unshift(cause);
  for (const cause of newIn(errors.slice(index))) aggregate.errors.push(cause);
  aggregate.message = summary(aggregate.errors);
  return aggregate;
}

function summary(errors: readonly unknown[]): string {
  const detail = errors[0] instanceof Error ? `. The first: ${errors[0].message}` : "";
  return `${errors.length} errors occurred${detail}`;
}

/** Prints an error that no task is left to throw. */
export function reportLate(error: unknown): void {
  console.error("A task failed after its result had stopped mattering:", error);
}
