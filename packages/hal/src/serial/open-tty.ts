import type { Steps } from "../steps.ts";
import { loadSys } from "../sys/sys.ts";
import type { SerialOptions } from "./options.ts";
import { SerialPort } from "./port.ts";
import type { SerialSettings } from "./settings.ts";
import { DEFAULT_CLOSE_TIMEOUT } from "./transmitter.ts";
import { Tty } from "./tty.ts";
import { TtyFile } from "./tty-file.ts";
import { TtySignals } from "./tty-signals.ts";

/** Opens a port of this machine's Linux kernel. If it fails or is dropped, nothing is left open. */
export function openTty(
  path: string,
  settings: SerialSettings,
  options: SerialOptions,
): Steps<SerialPort> {
  const { closeTimeout = DEFAULT_CLOSE_TIMEOUT } = options;
  const mode = { ...options, xonXoff: options.xonXoff && { ...options.xonXoff } };
  return TtyFile.open(loadSys(path), path, settings, mode, function* (file): Steps<SerialPort> {
    const signals = yield* TtySignals.of(file);
    return new SerialPort(new Tty(file, signals, settings, closeTimeout), options);
  });
}
