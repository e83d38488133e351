import process from "node:process";
import { checkInteger, UsageError } from "@pendant/futures";
import { checkString } from "../options.ts";

export const LOOPBACK = "127.0.0.1";
/** The most bytes in the path of a Unix socket. Node 22 cuts a longer one, and uses what is left. */
const MAX_PATH = process.platform === "win32" ? Infinity : process.platform === "linux" ? 107 : 103;

/** One end of a TCP connection or of a datagram's journey. */
export interface HostAndPort {
  /** An IP address or, where you give it, a name. */
  readonly host: string;
  /** The port number. */
  readonly port: number;
}

/** One end of a connection. A Unix socket has a `path`, an empty `host` and port 0. */
export interface Address extends HostAndPort {
  /** The path of a Unix socket, or the name of a Windows pipe. */
  readonly path?: string;
}

/**
 * An address as text: `host:port`, with an IPv6 host in brackets, or the path.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { formatAddress } from "@pendant/streams/net";
 *
 * assert.equal(formatAddress({ host: "::1", port: 80 }), "[::1]:80");
 * ```
 */
export function formatAddress({ host, port, path }: Address): string {
  return path ?? (host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`);
}

/** The address that `options` name. Port 0, which picks a free one, is only for binding. */
export function addressOf(options: Partial<Address>, caller: string, leastPort: 0 | 1): Address {
  const { host, port, path } = options;
  if (path === undefined && port !== undefined) {
    return {
      host: checkName(host ?? LOOPBACK, "host"),
      port: checkInteger(port, "port", leastPort, 65535),
    };
  }
  // The `address` of a listener on a path is accepted as it is.
  if (path !== undefined && !host && !port) {
    return { host: "", port: 0, path: checkPath(path) };
  }
  throw new UsageError(`${caller} takes either { host, port } or { path }.`);
}

/** What the runtime's own `connect` and `listen` take. */
export function nodeAddress({ host, port, path }: Address): HostAndPort | { path: string } {
  return path === undefined ? { host, port } : { path };
}

function checkPath(path: string): string {
  const { length } = new TextEncoder().encode(checkName(path, "path"));
  if (length <= MAX_PATH) return path;
  throw new UsageError(
    `The path of a socket can have ${MAX_PATH} bytes, and ${path} has ${length}. ` +
      "Use a shorter one, or one that is relative to the working directory.",
  );
}

/** The runtimes take an empty host to mean every interface, which must not happen by accident. */
function checkName(name: string, what: string): string {
  if (checkString(name, what) !== "") return name;
  throw new UsageError(`${what} must not be empty.`);
}
