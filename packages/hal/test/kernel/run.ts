// Runs every *.guest.ts here against real Linux drivers, in a QEMU guest with no network:
// `npm run test:kernel -- [deno|bun|node|koffi]... [gpio|i2c|ports|serial|spi|stalls]...`
import { globSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { hostUserland, packInitramfs } from "./harness/initramfs.ts";
import { prepareKernel } from "./harness/kernel.ts";
import { hostMachine } from "./harness/machine.ts";
import { boot } from "./harness/qemu.ts";
import { RUNNERS, testScript } from "./harness/script.ts";

const project = fileURLToPath(new URL("../../../..", import.meta.url));
const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "pendant-kernel");

const args = process.argv.slice(2);
const chosen = args.filter((arg) => arg in RUNNERS);
const runtimes = chosen.length > 0 ? chosen : Object.keys(RUNNERS);
const names = args.filter((arg) => !(arg in RUNNERS));
const files = globSync("packages/hal/test/kernel/*.guest.ts", { cwd: project })
  .filter((file) => names.length === 0 || names.some((name) => basename(file).startsWith(name)))
  .map((file) => `./${file}`)
  .sort();

if (files.length === 0) {
  console.error(`No *.guest.ts file starts with ${names.join(" or ")}.`);
  process.exit(2);
}

const machine = hostMachine();
const { image, modules } = prepareKernel(machine, cache);
const userland = hostUserland(
  ["deno", "bun", "node"].map((name) => realpathSync(join(project, "node_modules/.bin", name))),
);
const failed = new Set<string>();
// On the host's clock, a stall of the guest's event loop would mostly measure the emulator.
for (const isTimed of [false, true]) {
  const own = files.filter((file) => basename(file).startsWith("stalls") === isTimed);
  if (own.length === 0) continue;
  const scratch = mkdtempSync(join(tmpdir(), "pendant-kernel-"));
  try {
    const initramfs = packInitramfs(scratch, userland, modules, testScript(runtimes, own));
    const passed = await boot({ machine, kernel: image, initramfs, project, scratch, isTimed });
    for (const runtime of runtimes) if (!passed.includes(runtime)) failed.add(runtime);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
console.log(
  failed.size === 0 ? "\nAll runtimes passed." : `\nFailed on ${[...failed].join(", ")}.`,
);
process.exitCode = failed.size === 0 ? 0 : 1;
