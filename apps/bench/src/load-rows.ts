import { globSync } from "node:fs";
import { fileURLToPath, pathToFileURL } from "node:url";
import type { AnyRow, Runtime } from "./row.ts";

/** A row, and the file that it is found in. */
export interface Entry {
  readonly row: AnyRow;
  readonly file: string;
}

export async function loadRows(): Promise<Entry[]> {
  const paths = globSync(fileURLToPath(new URL("./rows/*.ts", import.meta.url))).sort();
  const entries = paths.map((path) => pathToFileURL(path).href).map(async (file) =>
    ((await import(file)).rows as AnyRow[]).map((row) => ({ row, file }))
  );
  return (await Promise.all(entries)).flat();
}

export function contendersOf(row: AnyRow, runtime: Runtime): string[] {
  return Object.keys(row.contenders).filter((name) => row.only?.[name]?.includes(runtime) ?? true);
}
