// Builds the package in the current folder. The modules of each entry become one file, because Node
// spends about half a millisecond on each module that it loads.
import { execSync } from "node:child_process";
import { globSync, readFileSync, rmSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { type OutputOptions, rollup } from "rollup";

const DIST = resolve("dist");

async function merge(): Promise<void> {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.values<{ default: string }>(exports).map((entry) => entry.default);
  // A worker's script is found by its path, so these files stay where they are.
  const inputs = [...entries, ...globSync("dist/worker/**/*.js")];
  await using build = await rollup({
    input: Object.fromEntries(inputs.map((file) => [relative("dist", file).slice(0, -3), file])),
    external: /^(@pendant\/|node:)/,
    treeshake: false,
    context: "undefined",
  });
  const folders = entries.map((file) => dirname(resolve(file))).filter((dir) => dir !== DIST);
  const output: OutputOptions = {
    dir: "dist",
    manualChunks: (file) =>
      folders.some((folder) => file.startsWith(folder + sep)) || file === resolve(DIST, "mod.js")
        ? null
        : "core",
    chunkFileNames: "[name].js",
    hoistTransitiveImports: false,
    minifyInternalExports: false,
  };
  const kept = (await build.write(output)).output.map((chunk) => chunk.fileName);
  for (const file of globSync("dist/**/*.js")) {
    if (!kept.includes(relative("dist", file).replaceAll("\\", "/"))) rmSync(file);
  }
}

rmSync("dist", { recursive: true, force: true });
// Editors read the comments from the declarations. In the code they would only slow its loading.
execSync("tsc --emitDeclarationOnly", { stdio: "inherit" });
execSync("tsc --noCheck --removeComments --declaration false", { stdio: "inherit" });
await merge();
