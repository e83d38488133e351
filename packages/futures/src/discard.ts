type Resource = Partial<Disposable & AsyncDisposable>;

/** What each array that a combinator built owns. Other arrays are not ours to open. */
const bundles = new WeakMap<object, readonly unknown[]>();

/**
 * Marks `results` as owning its elements, so that discarding it discards them. `isShared` names
 * those that someone else holds too.
 */
export function bundle<A extends readonly unknown[]>(
  results: A,
  isShared?: (index: number) => boolean,
): A {
  for (let i = 0; i < results.length; i++) {
    if (typeof results[i] !== "object" || disposablesIn(results[i]).length === 0) continue;
    bundles.set(results, results.filter((_, index) => !isShared?.(index)).reverse());
    break;
  }
  return results;
}

/** The disposables in a result, newest first, looking inside what the combinators wrap it in. */
export function disposablesIn(value: unknown): Resource[] {
  if (typeof value !== "object" || value === null) return [];
  if (isResource(value)) return [value];
  if (Array.isArray(value)) return bundles.get(value)?.flatMap(disposablesIn) ?? [];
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
