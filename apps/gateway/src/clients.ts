import { FutureList, Notification, PENDING, waitUntil } from "@pendant/futures";
import {
  type Connection,
  formatAddress,
  type HostAndPort,
  listen,
  serve,
  SocketError,
} from "@pendant/streams/net";
import { type Scope, scope, sleep, type Task } from "@pendant/task";
import { say } from "./status.ts";

const MAX_CLIENTS = 128;
/** From this many clients on, those that may have gone are checked. */
const CROWD = MAX_CLIENTS / 4;
/** How far a client may fall behind, beyond what the kernel holds for it. */
const MAX_BEHIND = 1024 * 1024;
/** How long a client gets, at a stop, to take its last sentences. */
const LAST_SENTENCES_MS = 2000;
/** The first and the longest pause between the checks of a client that may have gone. */
const CHECK_MS = { first: 10, longest: 10_000 };

/**
 * The TCP clients that get a copy of every sentence: as it came, with CRLF and nothing around it.
 * An unchecked sentence is given no checksum.
 */
export class Clients {
  /** Each client, and the way to end its task. */
  private readonly connected = new Map<Connection, Notification>();
  /** Those who wait for a crowd. */
  private readonly waiters = new FutureList();

  /**
   * Serves as a service of `s`, so that clients still get what its children send as they end.
   * @throws {SocketError} if the address cannot be listened on.
   */
  *serveIn(s: Scope, address: HostAndPort): Task<void> {
    const listener = s.use(yield* listen({ ...address, capacity: MAX_BEHIND }));
    s.service(serve(listener, (client) => this.attend(client), {
      limit: MAX_CLIENTS,
      drain: 0,
      onError(error) {
        // A client that goes away is no failure of the gateway's.
        if (![error, ...(error as AggregateError).errors ?? []].some(isSocketError)) throw error;
      },
    }));
    say(`serving on ${formatAddress(listener.address)}`);
  }

  /** Never waits: a client that has no room for `text` is dropped. */
  send(text: string): void {
    for (const client of this.connected.keys()) {
      try {
        if (client.tryWrite(text).status === "accepted") continue;
        say(`client ${formatAddress(client.remoteAddress)}: too slow, so dropping it`);
      } catch (error) {
        if (!isSocketError(error)) throw error;
      }
      this.drop(client);
    }
  }

  private drop(client: Connection): void {
    this.connected.get(client)?.notify();
    this.connected.delete(client);
  }

  private *dropWhenGone(client: Connection): Task<void> {
    try {
      yield* this.watch(client);
    } catch (error) {
      if (!isSocketError(error)) throw error;
    }
    this.drop(client);
  }

  private attend(client: Connection): Task<void> {
    return scope(function* (s) {
      const name = `client ${formatAddress(client.remoteAddress)}`;
      const ended = new Notification();
      this.connected.set(client, ended);
      if (this.connected.size >= CROWD) this.waiters.resolveAll();
      say(`${name}: connected`);
      s.defer(() => {
        if (client.state !== "closed") client.abort();
        say(`${name}: gone`);
      });
      s.defer(() => {
        const wasDropped = !this.connected.delete(client);
        return wasDropped ? undefined : client.close({ timeout: LAST_SENTENCES_MS });
      });
      s.background(this.dropWhenGone(client));
      yield* ended.wait();
    }, { self: this });
  }

  /**
   * Ignores a client's input, and fails once it has gone. One that has finished sending may still be
   * listening, and only writing tells. Sentences do that, and so does an empty line in a crowd.
   */
  private *watch(client: Connection): Task<never> {
    while ((yield* client.read()).status === "data");
    const check = (): true | typeof PENDING => this.connected.size >= CROWD || PENDING;
    for (let pause = CHECK_MS.first;; pause = Math.min(2 * pause, CHECK_MS.longest)) {
      yield* waitUntil({ waiters: this.waiters, reason: "a crowd of clients", check });
      // The first brings a reset, which fails the second.
      for (let i = 0; i < 2; i++) {
        yield* client.write("\r\n");
        yield* client.flush();
        yield* sleep(pause);
      }
    }
  }
}

function isSocketError(error: unknown): boolean {
  return error instanceof SocketError;
}
