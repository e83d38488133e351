import { UsageError } from "../errors.ts";

const KEY = Symbol.for("pendant.core");

/** Refuses a second copy of the core, whose futures could not see the tasks of the first. */
export function claimSingleCopy(url: string): void {
  const first = (globalThis as { [KEY]?: string })[KEY] ??= url;
  if (first === url) return;
  throw new UsageError(
    `Two copies of @pendant/futures are loaded: ${first} and ${url}. Install one version of ` +
      "every @pendant package, from one registry, and run `npm dedupe`.",
  );
}
