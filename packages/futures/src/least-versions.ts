import { UsageError } from "./errors.ts";

/** The oldest runtimes that Pendant supports. */
export const LEAST_VERSIONS = { Deno: "2.5.0", Bun: "1.2.23", Node: "22.12.0" } as const;

interface Host {
  readonly Deno?: { readonly version?: { readonly deno: string } };
  readonly process?: { readonly versions?: { readonly bun?: string; readonly node?: string } };
}

/** Refuses a runtime that is too old. A browser is none of the three, and passes. */
export function checkRuntime({ Deno, process }: Host = globalThis as Host): void {
  // Deno and Bun claim a version of Node too.
  const { bun, node } = process?.versions ?? {};
  const name = Deno ? "Deno" : bun ? "Bun" : "Node";
  const version = Deno ? Deno.version?.deno : bun ?? node;
  if (!version || !isOlder(version, LEAST_VERSIONS[name])) return;
  const [first, second, third] = Object.entries(LEAST_VERSIONS).map((pair) => pair.join(" "));
  throw new UsageError(
    `Pendant needs at least ${first}, ${second} or ${third}, and this is ${name} ${version}. ` +
      `Upgrade ${name}.`,
  );
}

function isOlder(version: string, least: string): boolean {
  const parts = version.split(".").map((part) => parseInt(part));
  const differences = least.split(".").map((part, at) => parts[at] - Number(part));
  return (differences.find(Boolean) ?? 0) < 0;
}
