import { parseArgs } from "node:util";

export const HELP =
  `Reads NMEA 0183 from serial ports, and prints each valid sentence as a line of JSON.

Usage: npm start -s -- [--port PATH]... [--baud RATE] [--silence MS]

  --port PATH   a serial port, such as /dev/ttyUSB0; may be repeated
  --baud RATE   the speed of every port (default: 4800; many receivers use 9600)
  --silence MS  warn when a port sends no line for this long (default: 5000)
  --help        show this text

With no --port, it talks to a simulated receiver for a few seconds.
Status goes to standard error. An unplugged port is reopened when it is back.
Ctrl-C or SIGTERM writes out what has been read, and prints a summary.`;

export interface Flags {
  readonly ports: string[];
  readonly baudRate: number;
  readonly silence: number;
  readonly help: boolean;
}

/** @throws {Error} with a message for the user, if a flag is wrong. */
export function parseFlags(args: string[]): Flags {
  const { values } = parseArgs({
    args,
    options: {
      port: { type: "string", multiple: true, default: [] },
      baud: { type: "string", default: "4800" },
      silence: { type: "string", default: "5000" },
      help: { type: "boolean", short: "h", default: false },
    },
  });
  if (values.port.includes("")) throw new Error("--port takes a path, not an empty string");
  return {
    ports: [...new Set(values.port)],
    baudRate: wholeNumber("--baud", values.baud),
    silence: wholeNumber("--silence", values.silence),
    help: values.help,
  };
}

function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new Error(`${flag} takes a whole number from 1 to 999999999, not "${text}"`);
}
