import { isIPv6 } from "node:net";
import { UsageError } from "@pendant/futures";
import type { HostAndPort } from "@pendant/streams/net";
import { show } from "../../arguments.ts";

/** Where a port on the network is, and how its server talks. */
export interface NetworkAddress extends HostAndPort {
  readonly scheme: "tcp" | "rfc2217";
}

/** A scheme has at least two characters, unlike a Windows drive. */
const URL_START = /^(?:tcp:|rfc2217:|[a-z][a-z\d+.-]+:\/\/)/i;
const PARTS = /^([^:]+):\/\/(?:\[([^\]]*)\]|([^\s:/?#@[\]]*))(?::(\d*))?\/?([?#/].*)?$/s;

/**
 * The address that `path` names, or undefined if it is no URL.
 * @throws {UsageError} if it is a URL, but not that of a port.
 */
export function networkAddressOf(path: string): NetworkAddress | undefined {
  if (typeof path !== "string" || !URL_START.test(path)) return undefined;
  const refusal = (fault: string): UsageError =>
    new UsageError(
      `${show(path)} ${fault}. A serial port on the network is tcp://host:port or ` +
        "rfc2217://host:port, with an IPv6 address in brackets.",
    );
  const [whole, name, bracketed, plain, digits, rest] = PARTS.exec(path) ?? [];
  if (whole === undefined) throw refusal("is not such an address");
  const scheme = name.toLowerCase();
  if (scheme !== "tcp" && scheme !== "rfc2217") throw refusal("has an unknown scheme");
  if (bracketed !== undefined && !isIPv6(bracketed)) throw refusal("has a bad IPv6 address");
  const host = bracketed ?? plain;
  if (host === "") throw refusal("has no host");
  if (!digits) throw refusal("has no port number");
  const port = Number(digits);
  if (port < 1 || port > 65535) throw refusal("has a port number outside 1 to 65535");
  if (rest !== undefined) throw refusal("has something after its port number");
  return { scheme, host, port };
}
