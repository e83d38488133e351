import type { Socket } from "node:net";
import { checkInteger } from "@pendant/futures";
import { Duplex } from "../duplex.ts";
import { SharedState } from "../endpoints/node-stream.ts";
import { DUPLEX_KEYS, type DuplexOptions, pick, splitOptions } from "../options.ts";
import type { Address } from "./address.ts";
import { keepProbing } from "./deno.ts";
import { Failure, SocketSink, SocketSource } from "./endpoint.ts";

/** The settings of a connection, beside those of any `Duplex`. */
export interface ConnectionOptions extends DuplexOptions {
  /** Whether small writes are sent at once, with Nagle's algorithm off. True by default. */
  readonly noDelay?: boolean;
  /**
   * After how many silent milliseconds TCP starts to check that the peer is still there, or `false`
   * for never. 30,000 by default. A peer that has vanished is given up about 10 s later. On Deno
   * under Linux, it takes about four times this long in all.
   */
  readonly keepAlive?: number | boolean;
}

export const CONNECTION_KEYS = [...DUPLEX_KEYS, "noDelay", "keepAlive"] as const;

/** Checked `ConnectionOptions`. */
export interface ConnectionSettings {
  readonly stream: DuplexOptions;
  readonly noDelay: boolean;
  readonly keepAlive: number | false;
}

/** Linux counts the delay in seconds, up to this many. */
const MAX_KEEP_ALIVE = 32_767_000;

export function connectionSettings(options: ConnectionOptions, caller: string): ConnectionSettings {
  const stream = pick(options, DUPLEX_KEYS);
  splitOptions(stream, caller);
  const { noDelay = true, keepAlive = true } = options;
  const delay = keepAlive === true ? 30_000 : keepAlive;
  if (delay !== false) checkInteger(delay, "keepAlive, in milliseconds,", 1000, MAX_KEEP_ALIVE);
  return { stream, noDelay, keepAlive: delay };
}

/** The addresses of a socket, which it forgets when it closes. */
export interface Ends {
  readonly local: Address;
  readonly remote: Address;
}

/** `known` is the address that was connected to or listened on. */
export function endsOf(socket: Socket, known: Address): Ends {
  if (known.path !== undefined) return { local: known, remote: known };
  return {
    local: { host: socket.localAddress ?? "", port: socket.localPort ?? 0 },
    remote: { host: socket.remoteAddress ?? "", port: socket.remotePort ?? 0 },
  };
}

/**
 * A TCP, TLS or Unix connection, from `connect` or `accept`. `writer.close()` ends only the output,
 * and the output stays open after the peer has ended its own. An `abort()` before the output has
 * ended resets TCP and TLS, so that the peer sees a failure. A failure is a `SocketError`.
 *
 * Input that has arrived is always given, even after a write has failed. That write may have been
 * the one to hear of a reset, so over TCP and TLS the input then ends in its error. A connection
 * holds the process only while something waits for it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, type Connection, listen } from "@pendant/streams/net";
 *
 * await using listener = await listen({ port: 0 });
 * await using client: Connection = await connect(listener.address);
 * await using server: Connection = await listener.accept();
 * await client.write("request");
 * await client.writer.close(); // the client can still read an answer
 * assert.deepEqual(await server.readAllText(), { status: "data", data: "request" });
 * assert.deepEqual(server.remoteAddress, client.localAddress);
 * ```
 */
export class Connection extends Duplex {
  /** The address of this end. */
  readonly localAddress: Address;
  /** The address of the peer. */
  readonly remoteAddress: Address;
  /** The application protocol that TLS agreed on, if any. */
  readonly alpnProtocol: string | undefined;
  private readonly shared: SharedState;

  /** @internal */
  constructor(socket: Socket, { local, remote }: Ends, settings: ConnectionSettings) {
    const failure = new Failure(remote);
    const source = new SocketSource(socket, failure);
    super(source, new SocketSink(socket, failure), settings.stream);
    this.connection = source;
    this.shared = SharedState.of(socket);
    this.localAddress = local;
    this.remoteAddress = remote;
    this.alpnProtocol = (socket as { alpnProtocol?: string | false }).alpnProtocol || undefined;
    if (remote.path !== undefined || socket.destroyed) return;
    socket.setNoDelay(settings.noDelay);
    if (settings.keepAlive === false) return;
    socket.setKeepAlive(true, settings.keepAlive);
    keepProbing(socket, settings.keepAlive);
  }

  /** Discards what is unread and unsent, and frees the socket at once, even after a `close`. */
  override abort(): void {
    super.abort();
    this.shared.destroy();
  }

  /**
   * Like `abort`, but it resets the connection even if the output has ended, which drops what this
   * machine's kernel still holds. A Unix socket has no reset.
   */
  reset(): void {
    this.shared.reset();
    this.abort();
  }

  /** Lets the process exit while a read is waiting, as for one that runs in the background. */
  unref(): void {
    (this.connection as SocketSource).setHoldsProcess(false);
  }

  /** Undoes `unref`. */
  ref(): void {
    (this.connection as SocketSource).setHoldsProcess(true);
  }

  /** Has a close deliver what was written, and then reset the connection. @internal */
  markCutShort(): void {
    (this.output.sink as SocketSink).isCutShort = true;
  }
}
