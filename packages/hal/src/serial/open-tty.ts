import type { Steps } from "../steps.ts";
import type { SerialOptions } from "./options.ts";
import { SerialPort } from "./port.ts";
import type { SerialSettings } from "./settings.ts";
import { Tty } from "./tty.ts";

/** Opens a port of this machine's Linux kernel. If it fails or is dropped, nothing is left open. */
// deno-lint-ignore require-yield
export function* openTty(
  path: string,
  settings: SerialSettings,
  options: SerialOptions,
): Steps<SerialPort> {
  return new SerialPort(Tty.open(path, settings, options.exclusive ?? true), options);
}
