// Where hal has no back end of its own, local ports go to the real @serialport/bindings-cpp. The
// override has taken that name, so it is installed under another.
import { createRequire } from "node:module";
import process from "node:process";
import type { LinuxBindingInterface } from "./types.ts";

const ALIAS = "@serialport/bindings-cpp-original";

/**
 * Gives the original binding if this system needs it.
 * @throws {Error} with the remedy, if it is needed and cannot be had.
 */
export function originalBinding(): LinuxBindingInterface | undefined {
  const { platform, arch } = process;
  if (platform === "linux" && (arch === "x64" || arch === "arm64")) return undefined;
  const need = `On ${platform} ${arch}, @pendant/serialport reaches local ports through ` +
    "serialport's own binding";
  if ("Deno" in globalThis || "Bun" in globalThis) {
    throw new Error(
      `${need}, which works only on Node. Use Node, or an rfc2217:// or tcp:// path.`,
    );
  }
  // A CommonJS bundle has no `import.meta`.
  const require = createRequire(import.meta.url ?? __filename);
  try {
    require.resolve(ALIAS);
  } catch (cause) {
    const remedy = `npm install ${ALIAS}@npm:@serialport/bindings-cpp@13`;
    throw new Error(`${need}. Keep the override, and run \`${remedy}\`.`, { cause });
  }
  return require(ALIAS).autoDetect();
}
