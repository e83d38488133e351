import { isIP, type Socket } from "node:net";
import process from "node:process";
import type tls from "node:tls";
import { checkOptions, UsageError } from "@pendant/futures";
import { IS_BUN } from "../endpoints/host.ts";
import { SharedState } from "../endpoints/node-stream.ts";
import { mendTls } from "./deno.ts";

/** Loading it costs as much time and memory as the rest of this entry, so it waits for its use. */
export function loadTls(): typeof tls {
  return process.getBuiltinModule("node:tls");
}

/** The text of a key or of certificates, in PEM form. It is not a file's name. */
export type Pem = string | Uint8Array;

/** The TLS settings of either side. */
export interface TlsOptions {
  /**
   * The authorities to trust, in place of the runtime's. A listener that has them accepts only
   * clients with a certificate from one.
   */
  readonly ca?: Pem | readonly Pem[];
  /** This side's certificate, and its chain. */
  readonly cert?: Pem;
  /** The private key of `cert`. */
  readonly key?: Pem;
  /** What `key` is encrypted with. */
  readonly passphrase?: string;
  /** The oldest version to allow. `"TLSv1.2"` by default. */
  readonly minVersion?: "TLSv1.2" | "TLSv1.3";
  /** The application protocols to offer, best first. */
  readonly ALPNProtocols?: readonly string[];
}

/** The TLS settings of `connect`. */
export interface ClientTlsOptions extends TlsOptions {
  /** The name to ask for, and to expect on the certificate. By default, `host`. */
  readonly servername?: string;
  /** `false` accepts any certificate, so that anyone on the path can pose as the server. */
  readonly rejectUnauthorized?: boolean;
}

const KEYS = ["ca", "cert", "key", "passphrase", "minVersion", "ALPNProtocols"] as const;

/** Checks `options`, and gives those of `tls.connect`. */
export function clientTls(options: true | ClientTlsOptions, host: string): tls.ConnectionOptions {
  if (options === true) options = {};
  checkOptions(options, [...KEYS, "servername", "rejectUnauthorized"], "tls");
  return {
    ...withText(options),
    host: host || undefined,
    servername: options.servername ?? (host === "" || isIP(host) ? undefined : host),
    rejectUnauthorized: options.rejectUnauthorized !== false,
  };
}

/** Checks `options`, and gives those of `tls.createServer`. */
export function serverTls(options: TlsOptions): tls.TlsOptions {
  checkOptions(options, KEYS, "tls");
  if (options.cert === undefined || options.key === undefined) {
    throw new UsageError("A listener's tls needs a certificate and its key: { cert, key }.");
  }
  // Bun 1.2 rejects a client that has no certificate even if it has asked for none.
  const requestCert = options.ca !== undefined;
  return { ...withText(options), requestCert, rejectUnauthorized: requestCert };
}

/** The error, if the server's certificate is for another name. Bun 1.2 checks no IP address. */
export function wrongName(
  socket: tls.TLSSocket,
  options: tls.ConnectionOptions,
): Error | undefined {
  if (!IS_BUN || !options.rejectUnauthorized || options.servername) return undefined;
  return loadTls().checkServerIdentity(options.host ?? "localhost", socket.getPeerCertificate());
}

/** Call it once `socket` has finished its handshake over `transport`. */
export function noteSecured(socket: Socket, transport: Socket): void {
  // Only now, so that a peer that leaves during the handshake is let go at once.
  socket.allowHalfOpen = true;
  SharedState.of(socket).transport = transport;
  mendTls(socket);
}

function withText({ ca, cert, key, ...rest }: TlsOptions): tls.SecureContextOptions {
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([, value]) => value !== undefined)),
    ...ca !== undefined && { ca: [ca].flat().map((pem) => textOf(pem, "ca")) },
    ...cert !== undefined && { cert: textOf(cert, "cert") },
    ...key !== undefined && { key: textOf(key, "key") },
  };
}

function textOf(pem: Pem, name: string): string {
  const text = typeof pem === "string" ? pem : new TextDecoder().decode(pem);
  if (text.includes("-----BEGIN ")) return text;
  throw new UsageError(
    `tls.${name} must be PEM text. If it is in a file, give the file's contents.`,
  );
}
