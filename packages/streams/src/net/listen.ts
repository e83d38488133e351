import net from "node:net";
import { checkInteger, checkOptions, type Future, UsageError } from "@pendant/futures";
import { codeOf } from "../endpoints/host.ts";
import { type Address, addressOf, nodeAddress } from "./address.ts";
import { Backlog, KERNEL_BACKLOG } from "./backlog.ts";
import { CONNECTION_KEYS, type ConnectionOptions, connectionSettings } from "./connection.ts";
import { requirePermission } from "./deno.ts";
import { Listener } from "./listener.ts";
import { Opening } from "./opening.ts";
import { closerOf, removeIfStale } from "./socket-file.ts";
import { loadTls, serverTls, type TlsOptions } from "./tls.ts";

/** Where to listen, and the settings of each connection that is accepted. */
export interface ListenOptions extends ConnectionOptions {
  /** The address to bind. `"127.0.0.1"` by default; `"0.0.0.0"` or `"::"` is every interface. */
  readonly host?: string;
  /** The TCP port. 0 picks a free one. */
  readonly port?: number;
  /**
   * A Unix socket or a Windows pipe, in place of `host` and `port`. A path can have 107 bytes on
   * Linux, and 103 on macOS.
   */
  readonly path?: string;
  /**
   * Turns TLS on, with this `cert` and `key`. It needs a `port`. A client gets 10 s for its
   * handshake, and counts against the backlog only afterwards. Past 4,096 more handshakes than
   * `backlog`, the oldest gives way.
   */
  readonly tls?: TlsOptions;
  /**
   * How many connections may wait to be accepted. More are turned away. 1,024 by default. A burst
   * may bring 4,096 more, which are reset once none has been accepted for 2 s.
   */
  readonly backlog?: number;
}

const KEYS = ["host", "port", "path", "tls", "backlog", ...CONNECTION_KEYS] as const;

/**
 * Listens on a TCP port, of loopback unless a `host` is given, or on a Unix socket. It takes over
 * the file of a Unix socket that nobody listens on. It finds that out by connecting. Closing
 * removes the file, unless another listener has put its own in that place.
 *
 * Cancel safety: it starts when first polled, and if dropped it leaves no socket.
 * @throws {SocketError} with the system's `code`, such as `EADDRINUSE`.
 * @throws {UsageError} at the call, if an option is wrong.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, listen } from "@pendant/streams/net";
 *
 * await using listener = await listen({ port: 0 }); // 0 picks a free port
 * assert.equal(listener.address.host, "127.0.0.1");
 * await using client = await connect(listener.address);
 * assert.equal(client.remoteAddress.port, listener.address.port);
 * ```
 */
export function listen(options: ListenOptions): Future<Listener> {
  checkOptions(options, KEYS, "listen");
  const address = addressOf(options ?? {}, "listen", 0);
  const settings = connectionSettings(options, "listen");
  const capacity = checkInteger(options.backlog ?? 1024, "backlog", 1);
  const secure = options.tls ? serverTls(options.tls) : undefined;
  if (secure && address.path !== undefined) {
    throw new UsageError("listen takes tls only with a port. Guard a path by its permissions.");
  }
  return new Opening("listen on", address, (onOpen, onError) => {
    requirePermission(address);
    const server = secure
      ? loadTls().createServer(secure)
      : net.createServer({ allowHalfOpen: true, pauseOnConnect: true });
    if (!(server instanceof net.Server)) {
      throw new Error("this version of Deno cannot serve TLS. Use Deno 2.7.14 or later");
    }
    const backlog = new Backlog(server, address, capacity, secure !== undefined);
    const bind = (): void =>
      void server.listen({ ...nodeAddress(address), backlog: KERNEL_BACKLOG });
    server.once("error", (error) => {
      server.on("error", onError);
      if (address.path === undefined || codeOf(error) !== "EADDRINUSE") return onError(error);
      removeIfStale(address.path).then((isFree) => {
        if (isFree && !backlog.isClosed) bind();
        else onError(error);
      }).catch(onError);
    });
    let close: (() => void) | undefined;
    server.once("listening", () => {
      close = closerOf(server, address.path);
      if (backlog.isClosed) close();
      else onOpen();
    });
    bind();
    return {
      take: () => new Listener(server, close!, boundAddress(server, address), backlog, settings),
      discard() {
        backlog.close();
        close?.();
      },
    };
  });
}

function boundAddress(server: net.Server, wanted: Address): Address {
  if (wanted.path !== undefined) return wanted;
  const { address, port } = server.address() as net.AddressInfo;
  return { host: address, port };
}
