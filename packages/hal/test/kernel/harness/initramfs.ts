// Packs the guest's root file system: a shell, shared libraries, modules and the script to run.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { command } from "./command.ts";

/** Files for the guest: where each goes, and where it comes from. */
export type Userland = Map<string, string>;

/** Programs of the host's that the tests run. They keep their paths, apart from Busybox's own. */
const TOOLS = [
  ...["candump", "cangen", "cansend", "isotprecv", "isotpsend"].map((name) => `/usr/bin/${name}`),
  "/sbin/ip",
  "/sbin/tc",
];

/** The shared libraries that `program` loads. They are looked for in `folders` first. */
export function librariesOf(program: string, folders: string[] = []): string[] {
  const list = command("env", [`LD_LIBRARY_PATH=${folders.join(":")}`, "ldd", program]);
  if (list.includes("not found")) throw new Error(`${program} lacks a library:\n${list}`);
  return list.match(/\/\S+(?= \(0x)/g) ?? [];
}

/** Busybox, the tools, and the host's libraries that those and `programs` load. */
export function hostUserland(programs: string[]): Userland {
  const libraries = [...programs, ...TOOLS].flatMap((program) => librariesOf(program));
  return new Map(["/bin/busybox", ...TOOLS, ...libraries].map((path) => [path, path]));
}

/** Gives the path of an archive, made under `scratch`, whose init runs `script`. */
export function packInitramfs(
  scratch: string,
  userland: Userland,
  modules: string[],
  script: string,
): string {
  const root = join(scratch, "root");
  const add = (target: string, source: string): string => {
    fs.mkdirSync(dirname(join(root, target)), { recursive: true });
    fs.copyFileSync(source, join(root, target));
    return join(root, target);
  };
  for (const [target, source] of userland) add(target, source);
  fs.chmodSync(add("init", fileURLToPath(new URL("init.sh", import.meta.url))), 0o755);
  modules.forEach((module, index) => {
    const copy = add(`modules/${100 + index}-${basename(module)}`, module);
    if (copy.endsWith(".xz")) command("xz", ["--decompress", copy]);
  });
  fs.writeFileSync(join(root, "script"), script);

  const archive = join(scratch, "initramfs.cpio");
  const input = fs.readdirSync(root, { recursive: true }).sort().join("\n");
  command("cpio", ["--create", "--format=newc", "--owner=0:0", "--file", archive], {
    cwd: root,
    input,
  });
  return archive;
}
