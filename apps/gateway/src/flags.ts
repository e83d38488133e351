import { isIP, isIPv6 } from "node:net";
import { parseArgs } from "node:util";
import type { HostAndPort } from "@pendant/streams/net";

export const HELP =
  `Reads NMEA 0183 from serial ports and the network, and prints each valid sentence as a line of JSON.

Usage: npm start -s -- [--port PATH]... [OPTION]...

  --port PATH     a source of sentences; may be repeated:
                    /dev/ttyUSB0             a serial port
                    rfc2217://host:2000      a serial port on the network, set to --baud
                    tcp://host:10110         a server or a serial adapter to connect to
                    udp://:10110             datagrams to that port, on every interface or a named one
                    udp://239.192.0.4:60004  a multicast group
  --baud RATE     the speed of every serial port (default: 4800; many receivers use 9600)
  --silence MS    warn when a port sends no line for this long (default: 5000)
  --reconnect MS  reopen a network source that sends no line for this long (default: 300000)
  --serve PORT    also send the sentences to TCP clients on loopback; HOST:PORT binds another address
  --send ADDRESS  also send them by UDP, as to udp://192.168.1.255:10110; may be repeated
  --unchecked     pass on sentences that have no checksum, marked as unchecked
  --help          show this text

With no --port, it talks to a simulated receiver for a few seconds.
Status goes to standard error. A source that is lost is reopened when it is back.
Ctrl-C or SIGTERM writes out what has been read, and prints a summary.`;

type Scheme = "tcp" | "rfc2217" | "udp";

/** What a `--port` names. `name` is its text as it was typed. */
export type Port =
  | { readonly name: string; readonly kind: "device" }
  | { readonly name: string; readonly kind: Scheme; readonly address: HostAndPort };

export interface Flags {
  readonly ports: Port[];
  readonly baudRate: number;
  readonly silence: number;
  readonly reconnect: number;
  readonly serve: HostAndPort | undefined;
  readonly send: HostAndPort[];
  readonly unchecked: boolean;
  readonly help: boolean;
}

const ADDRESS = /^(?:(?:\[([^\]]+)\]|([^\s:/?#@[\]]*)):)?(\d{1,5})\/?$/;

/** @throws {Error} with a message for the user, if a flag is wrong. */
export function parseFlags(args: string[]): Flags {
  const { values } = parseArgs({
    args,
    options: {
      port: { type: "string", multiple: true, default: [] },
      baud: { type: "string", default: "4800" },
      silence: { type: "string", default: "5000" },
      reconnect: { type: "string", default: "300000" },
      serve: { type: "string" },
      send: { type: "string", multiple: true, default: [] },
      unchecked: { type: "boolean", default: false },
      help: { type: "boolean", short: "h", default: false },
    },
  });
  return {
    ports: [...new Set(values.port)].map(parsePort),
    baudRate: wholeNumber("--baud", values.baud),
    silence: wholeNumber("--silence", values.silence),
    reconnect: wholeNumber("--reconnect", values.reconnect),
    serve: values.serve === undefined ? undefined : parseServe(values.serve),
    send: [...new Set(values.send)].map(parseSend),
    unchecked: values.unchecked,
    help: values.help,
  };
}

function parsePort(name: string): Port {
  if (name === "") throw new Error("--port takes a path, not an empty string");
  const [, scheme, rest] = /^(tcp|rfc2217|udp):(?:\/\/)?(.*)$/i.exec(name) ?? [];
  if (scheme === undefined && !name.includes("://")) return { name, kind: "device" };
  const kind = scheme?.toLowerCase() as Scheme;
  // Instruments broadcast, which a socket on loopback would never hear.
  const address = parseAddress(rest ?? "", kind === "udp" ? "0.0.0.0" : "");
  if (address?.host && address.port > 0) return { name, kind, address };
  throw new Error(
    `--port takes a device, tcp://host:port, rfc2217://host:port or udp://:port, not "${name}"`,
  );
}

function parseServe(text: string): HostAndPort {
  const address = parseAddress(text.replace(/^tcp:\/\//, ""), "127.0.0.1");
  if (address !== undefined) return address;
  throw new Error(`--serve takes PORT or HOST:PORT, not "${text}"`);
}

/** A name would be looked up for each datagram, and a slow answer would hold up every output. */
function parseSend(text: string): HostAndPort {
  const address = parseAddress(text.replace(/^udp:\/\//i, ""), "127.0.0.1");
  if (address !== undefined && isIP(address.host) && address.port > 0) return address;
  throw new Error(`--send takes udp://IP:PORT, not "${text}"`);
}

function parseAddress(text: string, defaultHost: string): HostAndPort | undefined {
  const [, bracketed, plain, digits] = ADDRESS.exec(text) ?? [];
  if (bracketed !== undefined && !isIPv6(bracketed)) return undefined;
  const port = Number(digits);
  return port <= 65535 ? { host: bracketed || plain || defaultHost, port } : undefined;
}

function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new Error(`${flag} takes a whole number from 1 to 999999999, not "${text}"`);
}
