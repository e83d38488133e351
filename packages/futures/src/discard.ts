type Resource = Partial<Disposable & AsyncDisposable>;

/** Arrays that a combinator built from its children's results. Other arrays are not ours to open. */
const bundles = new WeakSet<object>();

/** Marks `results` as owning its elements, so that discarding it discards them. */
export function bundle<A extends readonly unknown[]>(results: A): A {
  for (let i = 0; i < results.length; i++) {
    if (typeof results[i] !== "object" || disposablesIn(results[i]).length === 0) continue;
    bundles.add(results);
    break;
  }
  return results;
}

/** The disposables in a result, newest first, looking inside what the combinators wrap it in. */
export function disposablesIn(value: unknown): Resource[] {
  if (typeof value !== "object" || value === null) return [];
  if (isResource(value)) return [value];
  if (bundles.has(value)) return (value as unknown[]).toReversed().flatMap(disposablesIn);
  return isWrapper(value) ? disposablesIn(value.value) : [];
}

/**
 * Disposes a result that nobody will receive, if it is disposable. A disposal that fails becomes
 * an unhandled rejection: there is no caller to give it to.
 */
export function discard(value: unknown): void {
  for (const resource of disposablesIn(value)) void dispose(resource);
}

async function dispose(resource: Resource): Promise<void> {
  await (resource[Symbol.dispose] ?? resource[Symbol.asyncDispose])!.call(resource);
}

function isResource(value: Resource): boolean {
  return value[Symbol.dispose] !== undefined || value[Symbol.asyncDispose] !== undefined;
}

/** A `Result`, or the winner of a `select`. */
function isWrapper(value: object): value is { value: unknown } {
  return "value" in value && ("ok" in value || "key" in value) && Object.keys(value).length === 2;
}
