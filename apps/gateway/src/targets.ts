import { isIPv6 } from "node:net";
import {
  formatAddress,
  type HostAndPort,
  openUdp,
  SocketError,
  type UdpSocket,
} from "@pendant/streams/net";
import { attempt, type Scope, type Task } from "@pendant/task";
import { say } from "./status.ts";

/** More sentences than the kernel and a UDP port hold between them. */
const MAX_RECENT = 8192;

interface Target {
  readonly address: HostAndPort;
  readonly socket: UdpSocket;
  isFailing: boolean;
}

/** The UDP addresses that get a copy of every sentence. */
export class Targets {
  private readonly addresses: readonly HostAndPort[];
  private readonly targets: Target[] = [];
  /** The sentences that were sent last, oldest first. */
  private readonly recent = new Set<string>();

  constructor(addresses: readonly HostAndPort[] = []) {
    this.addresses = addresses;
  }

  /** Opens a socket for each address, which lasts as long as `s`. */
  *openIn(s: Scope): Task<void> {
    for (const address of this.addresses) {
      const host = isIPv6(address.host) ? "::" : "0.0.0.0";
      const socket = s.use(yield* openUdp({ host, broadcast: true, capacity: 1 }));
      this.targets.push({ address, socket, isFailing: false });
      say(`sending to udp://${formatAddress(address)}`);
    }
  }

  /** Whether a datagram is the gateway's own, which it would otherwise send round for ever. */
  isEcho(text: string, from: HostAndPort): boolean {
    // Another machine's talker can have the same port, but hardly the same sentence too.
    return this.recent.has(text) &&
      this.targets.some(({ socket }) => socket.address.port === from.port);
  }

  /** Sends each line as a datagram. A network that is down is reported once, and stops nothing. */
  *send(lines: readonly string[]): Task<void> {
    for (const target of this.targets) {
      try {
        for (const line of lines) yield* target.socket.send(this.remember(line), target.address);
        yield* target.socket.flush();
        target.isFailing = false;
      } catch (error) {
        if (!(error instanceof SocketError)) throw error;
        if (!target.isFailing) say(error.message);
        target.isFailing = true;
        // The datagrams that were still on their way are refused too.
        yield* attempt(target.socket.flush());
      }
    }
  }

  private remember(line: string): string {
    this.recent.delete(line);
    this.recent.add(line);
    if (this.recent.size > MAX_RECENT) this.recent.delete(this.recent.keys().next().value!);
    return line;
  }
}
