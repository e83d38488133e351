// @std/async is published for Deno. This lets all three runtimes import a checkout of it.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { stripTypeScriptTypes } from "node:module";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const ENTRIES = ["@std/async", "@std/async/unstable-semaphore"];
const SPECIFIER = /^((?:import|export)\b[^";]*\bfrom )"([^"]+)"/gm;

function manifest(folder: string): { version: string; exports: Record<string, string> } {
  return JSON.parse(readFileSync(join(folder, "deno.json"), "utf8"));
}

/** The version of @std/async in a checkout of denoland/std, if `checkout` is one. */
export function stdVersion(checkout: string): string | undefined {
  const folder = join(checkout, "async");
  return existsSync(join(folder, "deno.json")) ? manifest(folder).version : undefined;
}

/** Copies @std/async and its imports into `folder` as JavaScript, and gives the module's URL. */
export function stageStd(checkout: string, folder: string): string {
  const staged = new Map<string, string>();

  function locate(specifier: string, importer: string): string {
    if (specifier.startsWith(".")) return resolve(dirname(importer), specifier);
    const [, name, ...rest] = specifier.split("/");
    const home = resolve(checkout, name.replaceAll("-", "_"));
    return join(home, manifest(home).exports[[".", ...rest].join("/")]);
  }

  function stage(source: string, path: string): string {
    const name = `./${staged.size}.mjs`;
    staged.set(path, name);
    const code = source.replace(SPECIFIER, (_, start: string, specifier: string) => {
      const target = locate(specifier, path);
      const copy = staged.get(target) ??
        stage(stripTypeScriptTypes(readFileSync(target, "utf8")), target);
      return `${start}"${copy}"`;
    });
    writeFileSync(join(folder, name), code);
    return name;
  }

  mkdirSync(folder, { recursive: true });
  const entry = stage(ENTRIES.map((name) => `export * from "${name}";\n`).join(""), "");
  return pathToFileURL(join(folder, entry)).href;
}
