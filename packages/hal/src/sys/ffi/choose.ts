import process from "node:process";
import { DeviceError, type DeviceErrorKind } from "../../errors.ts";
import { requireOptional } from "../optional-package.ts";
import { bunFfi } from "./bun.ts";
import { denoFfi } from "./deno.ts";
import type { Ffi } from "./ffi.ts";
import { koffiFfi } from "./koffi.ts";
import { type NodeFfi, nodeFfi } from "./node.ts";

const NEEDS_KOFFI = "this version of Node has no built-in FFI. " +
  "Run `npm install koffi`, or use Node 26.9 or later.";

/** What to do about each refusal of a runtime, by the error's code or else its name. */
const REMEDIES: Readonly<Record<string, readonly [DeviceErrorKind, string]>> = {
  NotCapable: ["permission", "Deno needs --allow-ffi, with no list of paths, to reach devices."],
  ERR_ACCESS_DENIED: ["permission", "under --permission, Node needs --allow-ffi to reach devices."],
  ERR_DLOPEN_DISABLED: ["permission", "Node needs --allow-addons to load koffi."],
  MODULE_NOT_FOUND: ["unsupported", NEEDS_KOFFI],
};

/** Whether this package knows the system calls of this machine. */
export function hasNativeBackEnd(): boolean {
  return process.platform === "linux" && (process.arch === "x64" || process.arch === "arm64");
}

function checkPlatform(path: string): void {
  if (hasNativeBackEnd()) return;
  const { platform, arch } = process;
  const reason = `that needs Linux on x64 or arm64, and this is ${platform} on ${arch}. ` +
    "The devices of @pendant/hal/sim work anywhere.";
  throw new DeviceError({ kind: "unsupported", operation: "open", path, reason });
}

/** Before 26.9, `node:ffi` is behind a flag, and is not used even with that. */
function builtInFfi(): NodeFfi | undefined {
  const [major, minor] = process.versions.node.split(".").map(Number);
  if (major < 26 || (major === 26 && minor < 9)) return undefined;
  return process.getBuiltinModule("node:ffi" as string) as NodeFfi | undefined;
}

/** Loads this runtime's FFI, on behalf of an open of `path`. */
export function chooseFfi(path: string): Ffi {
  checkPlatform(path);
  try {
    if ("Deno" in globalThis) return denoFfi();
    if ("Bun" in globalThis) return bunFfi();
    const builtIn = builtInFfi();
    if (builtIn !== undefined) return nodeFfi(builtIn);
    return koffiFfi(requireOptional("koffi"));
  } catch (cause) {
    const { code, name, message } = cause as NodeJS.ErrnoException;
    const [kind, reason] = REMEDIES[code ?? name] ??
      ["unsupported", `the C library could not be loaded: ${message}`];
    throw new DeviceError({ kind, operation: "open", path, reason, cause });
  }
}
