import { checkChoice, checkDelay, checkOptions, PENDING } from "@pendant/futures";
import { Duplex, type DuplexOptions } from "@pendant/streams";
import { initialSettings, type SerialSettings, SETTING_NAMES } from "./settings.ts";
import { checkTtyOptions, TTY_OPTIONS, type TtyOptions } from "./tty-options.ts";

/** The options of either end of a serial line, as a stream. */
export interface TerminalOptions extends DuplexOptions {
  /**
   * How many milliseconds a close waits for output that has stopped moving, before it discards the
   * rest and throws. 2,000 by default.
   */
  readonly closeTimeout?: number;
}

/** How to open a port: its settings, of which only `baudRate` is needed, and its stream's limits. */
export interface SerialOptions extends Partial<SerialSettings>, TerminalOptions, TtyOptions {
  /** Bits per second: any whole number that the hardware can make to within 3%. */
  readonly baudRate: number;
  /**
   * Whether to refuse other opens of the port, and be refused by them. True by default. "advisory"
   * refuses only programs that `flock` it too, so `stty` can still open it. With false, an exclusive
   * holder still refuses this open. "unchecked" neither takes nor heeds a lock.
   */
  readonly exclusive?: boolean | "advisory" | "unchecked";
  /**
   * Whether an adapter that gathers input, as FTDI's do for 16 ms, is to hand it over within 1 ms
   * while the port is open. Other drivers ignore it. False by default.
   */
  readonly lowLatency?: boolean;
  /**
   * How many milliseconds a port on the network waits for its server to accept the connection, or to
   * answer a command. Other ports ignore it, and a URL's `timeout` overrides it. 5,000 by default.
   * An answer comes in the same stream as the data, and is not heard behind 16 MiB of unread input.
   */
  readonly serverTimeout?: number;
}

/** A record, so that the compiler notices one that is missing. `Duplex` checks their values. */
const STREAM_OPTIONS = Object.keys(
  {
    timeout: true,
    maxLength: true,
    ending: true,
    keepEnding: true,
    byteOrder: true,
    encoding: true,
    fatal: true,
    capacity: true,
    newline: true,
    maxWriteLength: true,
  } satisfies Record<keyof DuplexOptions, true>,
) as (keyof DuplexOptions)[];

const TERMINAL_OPTIONS = ["closeTimeout", ...STREAM_OPTIONS] as const;
const SERIAL_OPTIONS = [
  ...SETTING_NAMES,
  "exclusive",
  "lowLatency",
  "serverTimeout",
  ...TTY_OPTIONS,
  ...TERMINAL_OPTIONS,
] as const;

/** Checks the options of an open, and gives the settings in them. */
export function settingsOf(options: SerialOptions): SerialSettings {
  checkOptions(options, SERIAL_OPTIONS, "A serial port");
  const settings = initialSettings(options);
  const { exclusive = true, lowLatency = false } = options;
  checkChoice(exclusive, "exclusive", [true, false, "advisory", "unchecked"]);
  checkChoice(lowLatency, "lowLatency", [true, false]);
  checkTtyOptions(options);
  if (options.serverTimeout !== undefined) checkDelay(options.serverTimeout, "serverTimeout", 1);
  checkTerminalValues(options);
  return settings;
}

/** Checks the options of a pseudo-terminal. */
export function checkTerminalOptions(options: TerminalOptions): void {
  checkOptions(options, TERMINAL_OPTIONS, "openPty");
  checkTerminalValues(options);
}

/** Those of `options` that belong to the stream. */
export function streamOptionsOf(options: TerminalOptions): DuplexOptions {
  return Object.fromEntries(STREAM_OPTIONS.map((name) => [name, options[name]]));
}

function checkTerminalValues(options: TerminalOptions): void {
  if (options.closeTimeout !== undefined) checkDelay(options.closeTimeout, "closeTimeout", 0);
  // Opening a port can reset a board, so a dummy stream checks the stream's options first.
  new Duplex({ pollRead: () => PENDING }, { pollWrite: () => PENDING }, streamOptionsOf(options))
    .abort();
}
