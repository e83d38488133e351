// Packs Pendant into the `vendor` folder of the current project, and prints the tarballs' paths:
// `npm install $(node /path/to/pendant/scripts/pack.mjs)`
// Plain JavaScript, because it runs on whichever Node 20 or later the machine came with.
import { execSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const cwd = fileURLToPath(new URL("..", import.meta.url));
if (join(process.cwd(), "/").startsWith(cwd)) {
  console.error("Run this in your own project's folder, and not in the clone of Pendant.");
  process.exit(2);
}

// Standard output is for the paths alone.
execSync("npm run -s setup && npm run -s build", { cwd, stdio: [0, 2, 2] });
const packed = execSync("npm pack --workspace=packages --silent", { cwd, encoding: "utf8" });

mkdirSync("vendor", { recursive: true });
for (const name of packed.trim().split(/\r?\n/)) {
  copyFileSync(join(cwd, name), join("vendor", name));
  rmSync(join(cwd, name));
  // A relative path has no spaces for the shell to split at.
  console.log(`./vendor/${name}`);
}
