import type { Socket } from "node:net";
import { checkOptions, type Future } from "@pendant/futures";
import { addressOf } from "./address.ts";
import {
  Connection,
  CONNECTION_KEYS,
  type ConnectionOptions,
  connectionSettings,
  type Ends,
  endsOf,
} from "./connection.ts";
import { dial } from "./dial.ts";
import { Opening } from "./opening.ts";
import { clientTls, type ClientTlsOptions, loadTls, noteSecured, wrongName } from "./tls.ts";

/** Where to connect, and how. Its `timeout` limits the connecting too. */
export interface ConnectOptions extends ConnectionOptions {
  /** A name or an IP address. `"127.0.0.1"` by default. */
  readonly host?: string;
  /** The TCP port. */
  readonly port?: number;
  /** A Unix socket or a Windows pipe, in place of `host` and `port`. */
  readonly path?: string;
  /** Turns TLS on. The server's certificate is verified. */
  readonly tls?: boolean | ClientTlsOptions;
}

const KEYS = ["host", "port", "path", "tls", ...CONNECTION_KEYS] as const;

/**
 * Connects to a TCP port or a Unix socket, and finishes the TLS handshake if there is one. A name
 * with several addresses is reached by whichever answers first: each has 250 ms to itself, and is
 * then raced by the next.
 *
 * Cancel safety: it starts when first polled, and if dropped it leaves no socket.
 * @throws {SocketError} with the system's `code`, or `ETIMEDOUT` after `timeout`.
 * @throws {UsageError} at the call, if an option is wrong.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, listen } from "@pendant/streams/net";
 *
 * await using listener = await listen({ port: 0 });
 * await using client = await connect({ port: listener.address.port, timeout: 5000 });
 * await using server = await listener.accept();
 * await server.writeLine("READY");
 * assert.deepEqual(await client.readLine(), { status: "data", data: "READY", fragment: false });
 * ```
 */
export function connect(options: ConnectOptions): Future<Connection> {
  checkOptions(options, KEYS, "connect");
  const address = addressOf(options ?? {}, "connect", 1);
  const settings = connectionSettings(options, "connect");
  const secure = options.tls ? clientTls(options.tls, address.host) : undefined;
  return new Opening("connect to", address, (onOpen, onError) => {
    let socket: Socket | undefined;
    let ends: Ends;
    const stopDialing = dial(address, onError, (transport) => {
      const { local, remote } = endsOf(socket = transport, address);
      // A peer that resets at once has no address any more.
      ends = { local, remote: remote.port === 0 ? address : remote };
      if (!secure) return onOpen();
      const secured = socket = loadTls().connect({ ...secure, socket: transport });
      secured.on("error", onError).once("secureConnect", () => {
        const error = wrongName(secured, secure);
        if (error) return onError(error);
        noteSecured(secured, transport);
        onOpen();
      });
    });
    return {
      take: () => new Connection(socket!.off("error", onError), ends, settings),
      discard() {
        stopDialing();
        socket?.destroy();
      },
    };
  }, options.timeout);
}
