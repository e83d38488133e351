// Runs every *.guest.ts here against real Linux drivers, in a QEMU guest with no network:
// `npm run test:kernel -- [deno|bun|node|koffi]... [the start of a file's name]... [--full]`
// With --full, the CAN load tests send 100,000 frames and not 5,000.
import { globSync } from "node:fs";
import { availableParallelism } from "node:os";
import { basename } from "node:path";
import process from "node:process";
import { project, runScript } from "./harness/run-script.ts";
import { RUNNERS, testScript } from "./harness/script.ts";

const args = process.argv.slice(2).filter((arg) => arg !== "--full");
const settings = process.argv.includes("--full") ? "export PENDANT_FULL_LOAD=1\n" : "";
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

const failed = new Set<string>();

async function testOn(runtime: string): Promise<void> {
  // On the host's clock, a stall of the guest's event loop would mostly measure the emulator.
  for (const isTimed of [false, true]) {
    const own = files.filter((file) => basename(file).startsWith("stalls") === isTimed);
    if (own.length === 0) continue;
    const onLine = (line: string): void => console.log(`${runtime.padEnd(5)} | ${line}`);
    const passed = await runScript(settings + testScript(runtime, own), { isTimed, onLine });
    if (!passed.includes(runtime)) failed.add(runtime);
  }
}

// A guest keeps one core busy.
const queue = runtimes.values();
await Promise.all(Array.from({ length: availableParallelism() }, async () => {
  for (const runtime of queue) await testOn(runtime);
}));
console.log(
  failed.size === 0 ? "\nAll runtimes passed." : `\nFailed on ${[...failed].join(", ")}.`,
);
process.exitCode = failed.size === 0 ? 0 : 1;
