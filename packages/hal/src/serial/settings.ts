import { checkChoice, checkInteger, checkOptions, UsageError } from "@pendant/futures";
import { checkFlag } from "../arguments.ts";

/** How a driver switches an RS-485 transceiver between sending and receiving, by RTS. */
export interface Rs485Settings {
  /** The level of RTS while sending; it has the other level otherwise. "high" by default. */
  readonly rtsOnSend?: "high" | "low";
  /** Whole milliseconds, up to 100, from switching RTS to the first bit. 0 by default. */
  readonly delayBeforeSend?: number;
  /** Whole milliseconds, up to 100, from the last bit to switching RTS back. 0 by default. */
  readonly delayAfterSend?: number;
  /** Whether to hear the bus, and so the port's own bytes, while sending. False by default. */
  readonly receiveWhileSending?: boolean;
  /** Whether to switch on the board's termination resistor. False by default. */
  readonly terminate?: boolean;
}

/** The settings of a port, all of which can change while it is open. */
export interface SerialSettings {
  /** Bits per second: any whole number that the hardware can make to within 3%. */
  readonly baudRate: number;
  /** 8 by default. */
  readonly dataBits: 5 | 6 | 7 | 8;
  /** "none" by default. Otherwise a byte that arrives with the wrong parity is read as zero. */
  readonly parity: "none" | "even" | "odd" | "mark" | "space";
  /** 1 by default. */
  readonly stopBits: 1 | 2;
  /**
   * "hardware" is RTS/CTS, and "software" is XON/XOFF, which takes bytes 0x11 and 0x13 out of the
   * input. "none" by default.
   */
  readonly flowControl: "none" | "hardware" | "software";
  /** Whether closing lowers DTR and RTS. True by default. */
  readonly hangUpOnClose: boolean;
  /**
   * Turns RS-485 direction control on or off. By default it stays as the board has set it. Most USB
   * adapters switch by themselves, and refuse this.
   */
  readonly rs485: Rs485Settings | boolean | undefined;
}

const DEFAULTS: Omit<SerialSettings, "baudRate"> = {
  dataBits: 8,
  parity: "none",
  stopBits: 1,
  flowControl: "none",
  hangUpOnClose: true,
  rs485: undefined,
};

/** The names of the settings. */
export const SETTING_NAMES: readonly (keyof SerialSettings)[] = [
  "baudRate",
  ...Object.keys(DEFAULTS) as (keyof typeof DEFAULTS)[],
];

const RS485_OPTIONS = [
  "rtsOnSend",
  "delayBeforeSend",
  "delayAfterSend",
  "receiveWhileSending",
  "terminate",
] as const;

/** Gives `baudRate` back if it is one. */
export function checkBaudRate(baudRate: number): number {
  return checkInteger(baudRate, "baudRate", 1, 2 ** 31 - 1);
}

/** Gives `settings` with those that `changes` names changed, after checking their values. */
export function changed(
  settings: SerialSettings,
  changes: Partial<SerialSettings>,
): SerialSettings {
  const {
    baudRate = settings.baudRate,
    dataBits = settings.dataBits,
    parity = settings.parity,
    stopBits = settings.stopBits,
    flowControl = settings.flowControl,
    hangUpOnClose = settings.hangUpOnClose,
    rs485,
  } = changes;
  return Object.freeze<SerialSettings>({
    baudRate: checkBaudRate(baudRate),
    dataBits: checkChoice(dataBits, "dataBits", [5, 6, 7, 8]),
    parity: checkChoice(parity, "parity", ["none", "even", "odd", "mark", "space"]),
    stopBits: checkChoice(stopBits, "stopBits", [1, 2]),
    flowControl: checkChoice(flowControl, "flowControl", ["none", "hardware", "software"]),
    hangUpOnClose: checkChoice(hangUpOnClose, "hangUpOnClose", [true, false]),
    rs485: rs485 === undefined ? settings.rs485 : checkRs485(rs485),
  });
}

/** Takes the settings out of the options of an open, and fills in the defaults. */
export function initialSettings(options: Partial<SerialSettings> | undefined): SerialSettings {
  if (options?.baudRate === undefined) {
    throw new UsageError("A serial port needs its speed. Pass, for instance, { baudRate: 9600 }.");
  }
  return changed({ baudRate: options.baudRate, ...DEFAULTS }, options);
}

/** Gives the modem lines that `signals` sets, which must be among `names`. */
export function checkSignals<T extends object>(
  signals: T,
  names: readonly (keyof T & string)[],
): T {
  checkOptions(signals ?? null, names, "setSignals");
  const given = Object.entries(signals).filter(([, level]) => level !== undefined);
  for (const [name, level] of given) checkChoice(level, name, [true, false]);
  return Object.fromEntries(given) as T;
}

function checkRs485(rs485: Rs485Settings | boolean): Rs485Settings | boolean {
  if (typeof rs485 === "boolean") return rs485;
  checkOptions(rs485, RS485_OPTIONS, "rs485");
  const { rtsOnSend = "high", delayBeforeSend = 0, delayAfterSend = 0 } = rs485;
  checkChoice(rtsOnSend, "rtsOnSend", ["high", "low"]);
  checkInteger(delayBeforeSend, "delayBeforeSend", 0, 100);
  checkInteger(delayAfterSend, "delayAfterSend", 0, 100);
  checkFlag(rs485.receiveWhileSending, "receiveWhileSending");
  checkFlag(rs485.terminate, "terminate");
  return Object.freeze({ ...rs485 });
}

/** How many milliseconds one byte takes on the wire. */
export function byteTime({ baudRate, dataBits, parity, stopBits }: SerialSettings): number {
  return (1 + dataBits + (parity === "none" ? 0 : 1) + stopBits) * 1000 / baudRate;
}

/** Whether two ends at these rates still sample each other's bits correctly. */
export function ratesAgree(a: number, b: number): boolean {
  return Math.abs(a - b) <= a * 0.03;
}
