import { execFile } from "node:child_process";
import { cpSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { TestContext } from "node:test";
import { promisify } from "node:util";
import { openPty, type Pty } from "@pendant/hal";
import { readManifest } from "../workspace.ts";
import { pack } from "./support.ts";

/** Packs the packages, and gives their tarballs by name. */
export function packByName(): Record<string, string> {
  return Object.fromEntries(
    pack().map((path) => [`@pendant/${basename(path).split("-")[1]}`, path]),
  );
}

export function addSerialPrograms(project: string): void {
  cpSync("scripts/packages/serialport-programs", project, { recursive: true });
}

/** Sets fields of a project's package.json. */
export function configure(project: string, fields: object): void {
  const path = join(project, "package.json");
  writeFileSync(path, JSON.stringify({ ...readManifest(path), ...fields }));
}

/** Runs a program while the test plays its device, and gives its output. */
export async function run([command, ...args]: string[], cwd: string): Promise<string> {
  const options = { cwd, timeout: 60_000, killSignal: "SIGKILL" } as const;
  return (await promisify(execFile)(command, args, options)).stdout;
}

/** A pseudo-terminal that is unplugged after the test. */
export async function plugIn(t: TestContext): Promise<Pty> {
  const device = await openPty();
  t.after(() => device.abort());
  return device;
}
