import { PENDING } from "@pendant/futures";
import { Duplex, type DuplexOptions } from "@pendant/streams";
import { BOOLEAN, checked, initialSettings, type Rule, type SerialSettings } from "./settings.ts";

/** The options of either end of a serial line, as a stream. */
export interface TerminalOptions extends DuplexOptions {
  /**
   * How many milliseconds a close waits for output that has stopped moving, before it discards the
   * rest and throws. 2,000 by default.
   */
  readonly closeTimeout?: number;
}

/** How to open a port: its settings, of which only `baudRate` is needed, and its stream's limits. */
export interface SerialOptions extends Partial<SerialSettings>, TerminalOptions {
  /** Bits per second: any whole number that the hardware can make to within 3%. */
  readonly baudRate: number;
  /** Whether to refuse other opens of the port, and be refused by them. True by default. */
  readonly exclusive?: boolean;
}

/** `Duplex` checks these. */
const STREAM_OPTION: Rule = [() => true, ""];

const TERMINAL_RULES: Record<keyof TerminalOptions, Rule> = {
  closeTimeout: [(ms) => typeof ms === "number" && ms >= 0, "a number of milliseconds"],
  timeout: STREAM_OPTION,
  maxLength: STREAM_OPTION,
  ending: STREAM_OPTION,
  keepEnding: STREAM_OPTION,
  byteOrder: STREAM_OPTION,
  encoding: STREAM_OPTION,
  fatal: STREAM_OPTION,
  capacity: STREAM_OPTION,
  newline: STREAM_OPTION,
  maxWriteLength: STREAM_OPTION,
};

/** Checks the options of an open, and gives the settings in them. */
export function settingsOf(options: SerialOptions): SerialSettings {
  const settings = initialSettings(options, { exclusive: BOOLEAN, ...TERMINAL_RULES });
  checkStreamOptions(options);
  return settings;
}

/** Checks the options of a pseudo-terminal. */
export function checkTerminalOptions(options: TerminalOptions): void {
  checkStreamOptions(checked(options, TERMINAL_RULES));
}

/** Opening a port can reset a board, so a stream over nothing finds any fault beforehand. */
function checkStreamOptions(options: DuplexOptions): void {
  new Duplex({ pollRead: () => PENDING }, { pollWrite: () => PENDING }, options).abort();
}
