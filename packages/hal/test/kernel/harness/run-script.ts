import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";
import { hostUserland, packInitramfs, type Userland } from "./initramfs.ts";
import { prepareKernel } from "./kernel.ts";
import { hostMachine } from "./machine.ts";
import { boot, type Guest } from "./qemu.ts";

export const project: string = fileURLToPath(new URL("../../../../..", import.meta.url));

/** How a guest is set up. Its project is this checkout by default. */
export interface Setup extends Pick<Guest, "isTimed" | "onLine"> {
  readonly project?: string;
  /** More files for its root. */
  readonly files?: Userland;
}

/** Runs a shell script in a new guest, and gives the names that it reported as passed. */
export async function runScript(
  script: string,
  { files = new Map(), ...setup }: Setup,
): Promise<string[]> {
  const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "pendant-kernel");
  const machine = hostMachine();
  const { image, modules } = prepareKernel(machine, cache);
  const userland = hostUserland(
    ["deno", "bun", "node"].map((name) => realpathSync(join(project, "node_modules/.bin", name))),
  );
  const scratch = mkdtempSync(join(tmpdir(), "pendant-kernel-"));
  try {
    const initramfs = packInitramfs(scratch, new Map([...userland, ...files]), modules, script);
    return await boot({ machine, kernel: image, initramfs, project, scratch, ...setup });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
