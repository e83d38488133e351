import util from "node:util";
import { StreamError } from "../errors.ts";
import { type Address, formatAddress } from "./address.ts";

const UNTRUSTED = "Give the certificate of its authority as `tls.ca`.";
const REMEDIES: Readonly<Record<string, string>> = {
  EADDRINUSE: "Stop what is using it, or choose another address.",
  EADDRNOTAVAIL: "Check that `host` is an address of this machine.",
  ECONNREFUSED: "Nothing is listening there.",
  EMFILE: "Close something, or raise `ulimit -n`.",
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  ERR_TLS_CERT_ALTNAME_INVALID: "Give the name on the certificate as `tls.servername`.",
};

/**
 * A socket could not be opened, or has failed. Its `cause` is the runtime's own error.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, SocketError } from "@pendant/streams/net";
 *
 * const error = await connect({ path: "absent.sock" }).catch((error) => error);
 * assert(error instanceof SocketError);
 * assert.equal(error.code, "ENOENT");
 * assert.equal(error.address.path, "absent.sock");
 * ```
 */
export class SocketError extends StreamError {
  override name = "SocketError";
  /** The system's code, such as `ECONNREFUSED`, or that of a TLS failure. */
  readonly code: string | undefined;
  /** The address that it is about. */
  readonly address: Address;

  /** `action` is what could not be done to `address`, such as "connect to". */
  constructor(action: string, address: Address, cause: unknown, remedy?: string) {
    // A name with several addresses fails once for each.
    const first = cause instanceof AggregateError ? cause.errors[0] : cause;
    const { code, message } = first as { code?: string; message: string };
    const reason = `${systemText(code) ?? message}${code === undefined ? "" : ` (${code})`}`;
    const advice = remedy ?? REMEDIES[code ?? ""] ?? "";
    super(`Cannot ${action} ${formatAddress(address)}: ${reason}. ${advice}`.trimEnd(), { cause });
    this.code = code;
    this.address = address;
  }
}

/** A stand-in for an error that the system would give. */
export function systemError(code: string): Error {
  return Object.assign(new Error(code), { code });
}

let systemTexts: Map<string, string> | undefined;

function systemText(code: string | undefined): string | undefined {
  if (code === "ENOTFOUND") return "no such host";
  // Deno up to 2.8.0 and Bun up to 1.3 have no such table, so their own message is used.
  return (systemTexts ??= new Map(util.getSystemErrorMap?.().values())).get(code ?? "");
}
