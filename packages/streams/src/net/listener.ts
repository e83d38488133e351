import type { Server } from "node:net";
import {
  cleanupWait,
  type Condition,
  Future,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  share,
  waitUntil,
} from "@pendant/futures";
import { StreamError } from "../errors.ts";
import { type Address, formatAddress } from "./address.ts";
import { type Backlog, KERNEL_BACKLOG } from "./backlog.ts";
import { Connection, type ConnectionSettings } from "./connection.ts";
import { keepAccepting } from "./deno.ts";

/**
 * A socket that accepts connections, from `listen`. It holds the process only while an `accept`
 * waits.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { connect, listen, type Listener } from "@pendant/streams/net";
 *
 * await using listener: Listener = await listen({ port: 0 });
 * await using client = await connect(listener.address);
 * await using peer = await listener.accept();
 * assert.equal(peer.remoteAddress.port, client.localAddress.port);
 * ```
 */
export class Listener implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** Where it listens, with the port that was picked. */
  readonly address: Address;
  private readonly server: Server;
  private readonly closeServer: () => void;
  private readonly backlog: Backlog;
  private readonly settings: ConnectionSettings;
  private readonly arrival: Condition<Connection>;
  /** The connections that `all` or `join` has given back, the next one last. */
  private readonly returned: Connection[] = [];
  private readonly timer: ReturnType<typeof setInterval> | undefined;

  /** @internal */
  constructor(
    server: Server,
    closeServer: () => void,
    address: Address,
    backlog: Backlog,
    settings: ConnectionSettings,
  ) {
    this.server = server.unref();
    this.closeServer = closeServer;
    this.address = address;
    this.backlog = backlog;
    this.settings = settings;
    this.arrival = {
      waiters: backlog.waiters,
      reason: `a connection to ${formatAddress(address)}`,
      check: () => this.pollAccept(),
      left: () => void (backlog.waiters.isEmpty && server.unref()),
      giveBack: (connection) => this.giveBack(connection),
    };
    this.timer = keepAccepting(server, KERNEL_BACKLOG);
  }

  /** Whether it has not been closed. */
  get isOpen(): boolean {
    return !this.backlog.isClosed;
  }

  /** How many clients were turned away: the backlog was full, or their TLS handshake failed. */
  get refused(): number {
    return this.backlog.refused;
  }

  /**
   * Gives the oldest connection that is waiting. With TLS, its handshake is over.
   *
   * Cancel safety: a dropped accept takes no connection.
   * @throws {StreamError} if the listener is closed.
   */
  accept(): Future<Connection> {
    return waitUntil(this.arrival);
  }

  /**
   * Stops listening, and turns away the connections that were not accepted. The others stay open.
   *
   * Cancel safety: it takes effect at the call.
   */
  close(): Future<void> {
    if (this.isOpen) {
      clearInterval(this.timer);
      this.backlog.close();
      for (const connection of this.returned.splice(0)) connection.abort();
      this.closeServer();
    }
    return new Released();
  }

  /** Closes the listener, for `await using` and `s.use`. */
  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(this.close());
  }

  private giveBack(connection: Connection): void {
    if (!this.isOpen) return connection.abort();
    this.returned.push(share(connection));
    this.backlog.waiters.resolveOne();
  }

  private pollAccept(): Poll<Connection> {
    if (!this.isOpen) {
      throw new StreamError(`The listener on ${formatAddress(this.address)} is closed.`);
    }
    const returned = this.returned.pop();
    if (returned !== undefined) return Object.assign(returned, { [OPENED]: openingStamp() });
    if (this.backlog.size === 0) {
      this.server.ref();
      return PENDING;
    }
    const { socket, ends } = this.backlog.take();
    return new Connection(socket, ends, this.settings);
  }
}

/** What a `close` gives that did all its work at the call, and so need not be waited for. */
class Released extends Future<void> {
  override get isUnused(): boolean {
    return false;
  }

  protected poll(): void {}
}
