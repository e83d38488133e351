import { mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

/** The packages, lowest layer first. Each may import only those before it. */
export const LAYERS = ["futures", "sync", "task", "streams", "hal", "serialport"];

/** The parts of a package.json or deno.json that the checks read. */
export interface Manifest {
  readonly name: string;
  readonly version: string;
  readonly engines?: { readonly node: string };
  readonly exports: Record<string, unknown>;
  readonly dependencies?: Record<string, string>;
  readonly devDependencies?: Record<string, string>;
  readonly peerDependencies?: Record<string, string>;
}

export function readManifest(path: string): Manifest {
  return JSON.parse(readFileSync(path, "utf8"));
}

/** Every public entry point: what a user imports, and its source file. */
export function entryPoints(): { specifier: string; source: string }[] {
  return LAYERS.flatMap((layer) => {
    const { name, exports } = readManifest(`packages/${layer}/deno.json`);
    return Object.entries(exports).map(([subpath, file]) => ({
      specifier: name + subpath.slice(1),
      source: join("packages", layer, file as string),
    }));
  });
}

/** How each runtime runs a file against the packages' sources. */
export const FROM_SOURCE = {
  deno: ["run", "--allow-all"],
  bun: ["--conditions=pendant-source"],
  node: ["--conditions=pendant-source", "--disable-warning=ExperimentalWarning"],
};

/** A temporary folder inside the checkout, where imports of the packages resolve. */
export function scratchFolder(): { path: string } & Disposable {
  mkdirSync("tmp", { recursive: true });
  const path = mkdtempSync("tmp/check-");
  return { path, [Symbol.dispose]: () => rmSync(path, { recursive: true }) };
}
