// Packages import only down the layering, and everything imports a package by its public exports.
import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { entryPoints, LAYERS, readManifest } from "../workspace.ts";
import { report } from "./report.ts";

const COMMENTS = /^\s*(\/\/|\/\*|\*).*$/gm;
const IMPORTS = /(?:^(?:import|export)\b[^";]*\bfrom |^import |\bimport\(\s*)"([^"]+)"/gm;

const publicExports = new Set(entryPoints().map(({ specifier }) => specifier));

/** Says why `file` may not import `specifier`, if it may not. */
function objection(file: string, specifier: string): string | undefined {
  const [, layer, folder] = file.match(/^packages\/(\w+)\/(\w+)\//) ?? [];
  const isShipped = folder === "src";

  if (specifier.startsWith(".")) {
    const target = join(dirname(file), specifier);
    if (isShipped && !target.startsWith(`packages/${layer}/src/`)) return "it leaves the package";
    const isForeign = target.startsWith("packages/") && !target.startsWith(`packages/${layer}/`);
    const isHelper = /\/test\/|\.test\.ts$/.test(file) && /^packages\/\w+\/test\//.test(target);
    return isForeign && !isHelper ? "import the package by its name" : undefined;
  }

  const [, name, other] = specifier.match(/^(@pendant\/(\w+)|(?:@[^/]+\/)?[^/]+)/)!;
  if (other !== undefined && !publicExports.has(specifier)) return "it is not a public export";
  if (!isShipped || specifier.startsWith("node:")) return undefined;
  if (other !== undefined && LAYERS.indexOf(other) >= LAYERS.indexOf(layer)) {
    return `${other} is not below ${layer}`;
  }
  const { dependencies, peerDependencies } = readManifest(`packages/${layer}/package.json`);
  return name in { ...dependencies, ...peerDependencies } ? undefined : "it is not a dependency";
}

const files = globSync("{packages,apps,examples}/**/*.{ts,mjs}", {
  exclude: ["**/dist", "**/node_modules"],
});
const problems = files.flatMap((file) =>
  [...readFileSync(file, "utf8").replace(COMMENTS, "").matchAll(IMPORTS)].flatMap(([, name]) => {
    const reason = objection(file, name);
    return reason === undefined ? [] : `${file} may not import "${name}": ${reason}.`;
  })
);
report(files.length, "files for layering", problems);
