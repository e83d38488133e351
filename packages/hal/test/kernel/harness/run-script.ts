import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { hostUserland, packInitramfs } from "./initramfs.ts";
import { prepareKernel } from "./kernel.ts";
import { hostMachine } from "./machine.ts";
import { boot } from "./qemu.ts";

export const project: string = fileURLToPath(new URL("../../../../..", import.meta.url));

/** Runs a shell script in a new guest, and gives the names that it reported as passed. */
export async function runScript(
  script: string,
  { isTimed }: { isTimed: boolean },
): Promise<string[]> {
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "pendant-kernel");
  const machine = hostMachine();
  const { image, modules } = prepareKernel(machine, cache);
  const userland = hostUserland(
    ["deno", "bun", "node"].map((name) => realpathSync(join(project, "node_modules/.bin", name))),
  );
  const scratch = mkdtempSync(join(tmpdir(), "pendant-kernel-"));
  try {
    const initramfs = packInitramfs(scratch, userland, modules, script);
    return await boot({ machine, kernel: image, initramfs, project, scratch, isTimed });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
