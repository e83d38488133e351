import { Notification } from "@pendant/futures";
import {
  type Connection,
  formatAddress,
  type HostAndPort,
  listen,
  serve,
  SocketError,
} from "@pendant/streams/net";
import { type Scope, scope, type Task } from "@pendant/task";
import { say } from "./status.ts";

const MAX_CLIENTS = 128;
/** How far a client may fall behind, beyond what the kernel holds for it. */
const MAX_BEHIND = 1024 * 1024;
/** How long a client gets, at a stop, to take its last sentences. */
const LAST_SENTENCES_MS = 2000;

/** The TCP clients that get a copy of every sentence. */
export class Clients {
  /** Each client, and the way to end its task. */
  private readonly connected = new Map<Connection, Notification>();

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
      say(`${name}: connected`);
      s.defer(() => (client.abort(), say(`${name}: gone`)));
      s.defer(() => {
        const wasDropped = !this.connected.delete(client);
        return wasDropped ? undefined : client.close({ timeout: LAST_SENTENCES_MS });
      });
      s.background(ignoreInput(client));
      yield* ended.wait();
    }, { self: this });
  }
}

/** A client that has finished sending may still be listening, so only a failure ends it. */
function* ignoreInput(client: Connection): Task<void> {
  while ((yield* client.read()).status === "data");
}

function isSocketError(error: unknown): boolean {
  return error instanceof SocketError;
}
