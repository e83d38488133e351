import { isIPv6 } from "node:net";
import { UsageError } from "@pendant/futures";
import type { HostAndPort } from "@pendant/streams/net";
import { show } from "../../arguments.ts";

/** What the query of an rfc2217:// URL can ask for, in pyserial's words. */
export interface UrlOptions {
  /** `ign_set_control`: an open and a close leave DTR and RTS alone, and no setting need be confirmed. */
  readonly ignoresControl?: boolean;
  /** `poll_modem`: the server reports its modem lines only when it is asked. */
  readonly pollsModem?: boolean;
  /** `timeout`, which the URL gives in seconds. */
  readonly serverTimeout?: number;
}

/** Where a port on the network is, and how its server talks. */
export interface NetworkAddress extends HostAndPort, UrlOptions {
  readonly scheme: "tcp" | "rfc2217";
}

/** A scheme has at least two characters, unlike a Windows drive. */
const URL_START = /^(?:tcp:|rfc2217:|[a-z][a-z\d+.-]+:\/\/)/i;
const PARTS = /^([^:]+):\/\/(?:\[([^\]]*)\]|([^\s:/?#@[\]]*))(?::(\d*))?\/?([?#/].*)?$/s;
/** `logging` is about pyserial's own log, so it has no effect. */
const URL_OPTIONS = ["ign_set_control", "poll_modem", "timeout", "logging"];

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
  if (rest === undefined) return { scheme, host, port };
  if (scheme === "tcp" || rest[0] !== "?") throw refusal("has something after its port number");
  return { scheme, host, port, ...optionsOf(path, new URLSearchParams(rest)) };
}

function optionsOf(path: string, query: URLSearchParams): UrlOptions {
  const unknown = [...query.keys()].find((name) => !URL_OPTIONS.includes(name));
  if (unknown !== undefined) {
    throw new UsageError(
      `${show(path)} has the unknown option ${show(unknown)}. Use ${URL_OPTIONS.join(", ")}.`,
    );
  }
  const serverTimeout = query.has("timeout") ? Number(query.get("timeout")) * 1000 : undefined;
  if (serverTimeout !== undefined && !(serverTimeout >= 1)) {
    throw new UsageError(`The timeout in ${show(path)} must be in seconds, and at least 0.001.`);
  }
  const [ignoresControl, pollsModem] = [query.has("ign_set_control"), query.has("poll_modem")];
  return { ignoresControl, pollsModem, serverTimeout };
}
