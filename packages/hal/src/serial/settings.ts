import { UsageError } from "@pendant/futures";
import { show } from "../bus/arguments.ts";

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
  /** "hardware" is RTS/CTS, and "software" is XON/XOFF. "none" by default. */
  readonly flowControl: "none" | "hardware" | "software";
  /** Whether closing lowers DTR and RTS. True by default. */
  readonly hangUpOnClose: boolean;
  /** Turns RS-485 direction control on or off. By default it stays as the board has set it. */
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

/** A test of a value, and what passes it in words. */
export type Rule = readonly [accepts: (value: unknown) => boolean, expected: string];

function oneOf(...values: unknown[]): Rule {
  return [(value) => values.includes(value), values.map(show).join(" or ")];
}

function wholeNumber(least: number, most: number): Rule {
  return [
    (value) => Number.isInteger(value) && value as number >= least && value as number <= most,
    `a whole number from ${least} to ${most}`,
  ];
}

/** The rule for a switch. */
export const BOOLEAN: Rule = oneOf(true, false);

const RS485_RULES: Record<keyof Rs485Settings, Rule> = {
  rtsOnSend: oneOf("high", "low"),
  delayBeforeSend: wholeNumber(0, 100),
  delayAfterSend: wholeNumber(0, 100),
  receiveWhileSending: BOOLEAN,
  terminate: BOOLEAN,
};

/** What each setting may be. */
export const SETTING_RULES: Record<keyof SerialSettings, Rule> = {
  baudRate: wholeNumber(1, 2 ** 31 - 1),
  dataBits: oneOf(5, 6, 7, 8),
  parity: oneOf("none", "even", "odd", "mark", "space"),
  stopBits: oneOf(1, 2),
  flowControl: oneOf("none", "hardware", "software"),
  hangUpOnClose: BOOLEAN,
  rs485: [
    (value) => typeof value === "boolean" || Boolean(checked(value as object, RS485_RULES)),
    "true, false or an object",
  ],
};

function frozenCopy(value: unknown): unknown {
  return typeof value === "object" && value !== null ? Object.freeze({ ...value }) : value;
}

/**
 * A copy of `options` without those that are undefined.
 * @throws {UsageError} if one has no rule, or breaks it. A misspelt option would be a silent fault.
 */
export function checked<T extends object>(options: T, rules: Record<string, Rule>): T {
  const known = Object.keys(rules).join(", ");
  if (typeof options !== "object" || options === null) {
    throw new UsageError(`Expected an object with any of ${known}, not ${show(options)}.`);
  }
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (!Object.hasOwn(rules, name)) {
      throw new UsageError(`There is no option "${name}". The options are ${known}.`);
    }
    const [accepts, expected] = rules[name]!;
    if (!accepts(value)) throw new UsageError(`${name} must be ${expected}, not ${show(value)}.`);
  }
  return Object.fromEntries(given.map(([name, value]) => [name, frozenCopy(value)])) as T;
}

/** Gives `settings` with `changes` made, after checking them. */
export function changed(
  settings: SerialSettings,
  changes: Partial<SerialSettings>,
): SerialSettings {
  return Object.freeze({ ...settings, ...checked(changes, SETTING_RULES) });
}

/** Takes the settings out of the options of an open, which may also hold those of `others`. */
export function initialSettings(
  options: Partial<SerialSettings> | undefined,
  others: Record<string, Rule>,
): SerialSettings {
  const given = checked(options ?? {}, { ...SETTING_RULES, ...others });
  if (given.baudRate === undefined) {
    throw new UsageError("A serial port needs its speed. Pass, for instance, { baudRate: 9600 }.");
  }
  const settings = Object.entries(given).filter(([name]) => name in SETTING_RULES);
  return Object.freeze({ baudRate: given.baudRate, ...DEFAULTS, ...Object.fromEntries(settings) });
}

/** How many milliseconds one byte takes on the wire. */
export function byteTime({ baudRate, dataBits, parity, stopBits }: SerialSettings): number {
  return (1 + dataBits + (parity === "none" ? 0 : 1) + stopBits) * 1000 / baudRate;
}

/** Whether two ends at these rates still sample each other's bits correctly. */
export function ratesAgree(a: number, b: number): boolean {
  return Math.abs(a - b) <= a * 0.03;
}
