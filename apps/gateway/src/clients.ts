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
/** How far a client may fall behind, beyond what the kernel holds for it. */
const MAX_BEHIND = 1024 * 1024;
/** How long a client gets, at a stop, to take its last sentences. */
const LAST_SENTENCES_MS = 2000;
/** The first and the longest pause between the checks of a client that may have gone. */
const CHECK_MS = { first: 10, longest: 10_000 };

/** The TCP clients that get a copy of every sentence. */
export class Clients {
  /** Each client, and the way to end its task. */
  private readonly connected = new Map<Connection, Notification>();
  /** Those who wait for the last place to be taken. */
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
    for (const [client, ended] of this.connected) {
      try {
        if (client.tryWrite(text).status === "accepted") continue;
        say(`client ${formatAddress(client.remoteAddress)}: too slow, so dropping it`);
      } catch (error) {
        if (!isSocketError(error)) throw error;
      }
      this.connected.delete(client);
      ended.notify();
    }
  }

  private attend(client: Connection): Task<void> {
    return scope(function* (s) {
      const name = `client ${formatAddress(client.remoteAddress)}`;
      const ended = new Notification();
      this.connected.set(client, ended);
      if (this.connected.size >= MAX_CLIENTS) this.waiters.resolveAll();
      say(`${name}: connected`);
      s.defer(() => {
        if (client.state !== "closed") client.abort();
        say(`${name}: gone`);
      });
      s.defer(() => {
        const wasDropped = !this.connected.delete(client);
        return wasDropped ? undefined : client.close({ timeout: LAST_SENTENCES_MS });
      });
      s.background(this.watch(client));
      yield* ended.wait();
    }, { self: this });
  }

  /**
   * Ignores a client's input, and fails once it has gone. One that has finished sending may still be
   * listening, and only writing tells. Sentences do that, and so does an empty line when places run out.
   */
  private *watch(client: Connection): Task<never> {
    while ((yield* client.read()).status === "data");
    const check = (): true | typeof PENDING => this.connected.size >= MAX_CLIENTS || PENDING;
    for (let pause = CHECK_MS.first;; pause = Math.min(2 * pause, CHECK_MS.longest)) {
      yield* waitUntil({ waiters: this.waiters, reason: "the last place to be taken", check });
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
