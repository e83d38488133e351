import type { SerialOptions } from "@pendant/hal";
import { checkObject } from "./arguments.ts";
import type { LinuxOpenOptions } from "./types.ts";

const DEFAULTS = {
  vmin: 1,
  vtime: 0,
  dataBits: 8,
  lock: true,
  stopBits: 1,
  parity: "none",
  rtscts: false,
  xon: false,
  xoff: false,
  xany: false,
  hupcl: true,
} as const;

const PARITIES = ["none", "even", "odd", "mark", "space"] as const;
const DATA_BITS = [5, 6, 7] as const;

/** How long Linux lets a close wait for output. */
const CLOSING_WAIT_MS = 30_000;
/** The most that a writer allows. */
const MAX_WRITE = 500 * 1024 * 1024;

/** Checks the options of an open, and fills in the defaults. Unknown keys are kept. */
export function withDefaults(options: LinuxOpenOptions): Required<LinuxOpenOptions> {
  checkObject(options);
  if (!options.path) throw new TypeError('"path" is not a valid port');
  if (!options.baudRate) throw new TypeError('"baudRate" is not a valid baudRate');
  return { ...DEFAULTS, ...options };
}

/** A rate as hal takes it. */
export function wholeRate(baudRate: number): number {
  return Math.trunc(baudRate);
}

/**
 * The same options in hal's terms. Values are read as loosely as `@serialport/bindings-cpp` reads
 * them, since working programs pass such things as `dataBits: "7"` and `parity: "E"`.
 */
export function toSerialOptions(options: Required<LinuxOpenOptions>): SerialOptions {
  const { rtscts, xon, xoff, xany } = options;
  const parity = String(options.parity).toLowerCase();
  const stopBits = Number(options.stopBits);
  if (stopBits === 1.5) throw new Error("Invalid stop bits setting 1.5: Linux has only 1 and 2");
  return {
    baudRate: wholeRate(options.baudRate),
    dataBits: DATA_BITS.find((bits) => bits === Number(options.dataBits)) ?? 8,
    parity: PARITIES.find((name) => name.startsWith(parity)) ?? "none",
    checkParity: false,
    stopBits: stopBits === 2 ? 2 : 1,
    flowControl: rtscts ? "hardware" : xon || xoff ? "software" : "none",
    xonXoff: { obey: Boolean(xon), send: Boolean(xoff), resumeOnAny: Boolean(xany) },
    verify: false,
    hangUpOnClose: Boolean(options.hupcl ?? true),
    exclusive: options.lock ? "advisory" : "unchecked",
    readAhead: false,
    closeTimeout: CLOSING_WAIT_MS,
    maxWriteLength: MAX_WRITE,
  };
}
