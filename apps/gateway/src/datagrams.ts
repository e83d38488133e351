import { type Future, now, timeout } from "@pendant/futures";
import type { Finished, Timeout } from "@pendant/streams";
import {
  type Datagram,
  formatAddress,
  type HostAndPort,
  openUdp,
  type UdpSocket,
} from "@pendant/streams/net";
import type { Task } from "@pendant/task";
import { type Lines, MAX_LINE, type SentLine } from "./feed.ts";
import { say } from "./status.ts";
import type { Targets } from "./targets.ts";

/** How many senders can be in the middle of a line. Past that, the one longest silent is cut off. */
const MAX_SENDERS = 256;
const MULTICAST = /^(2(2[4-9]|3\d)\.[\d.]+$|ff[\da-f]{2}:)/i;
const BROADCAST = /^(0\.0\.0\.0|::|[\d.]+\.255)$/;
const ENDS_IN_CHECKSUM = /\*[\da-f]{2}$/i;

const decoder = new TextDecoder();

/**
 * The lines of a UDP port. Some talkers send a sentence in each datagram, with no line ending, and
 * some bridges cut their serial input anywhere. So each sender has an unfinished line of its own.
 */
export class DatagramLines implements Lines {
  private readonly name: string;
  private readonly socket: UdpSocket;
  private readonly targets: Targets;
  /** The lines of the last datagram, of which `taken` have been read. */
  private readonly lines: SentLine[] = [];
  private taken = 0;
  private readonly unfinished = new Map<string, string>();

  private constructor(name: string, socket: UdpSocket, targets: Targets) {
    this.name = name;
    this.socket = socket;
    this.targets = targets;
  }

  static *open(name: string, { host, port }: HostAndPort, targets: Targets): Task<DatagramLines> {
    // Of the programs that share a port, each gets a broadcast, but only one gets any other datagram.
    const options = MULTICAST.test(host)
      ? { port, multicast: { groups: [host] } }
      : { host, port, reuseAddress: BROADCAST.test(host) };
    return new DatagramLines(name, yield* openUdp(options), targets);
  }

  *readLine(options: { timeout: number }): Task<SentLine | Finished | Timeout> {
    for (const end = now() + options.timeout; this.taken === this.lines.length;) {
      this.taken = this.lines.length = 0;
      const datagram = yield* timeout(this.socket.receive(), Math.max(end - now(), 0));
      if (!datagram.ok) return { status: "timeout" };
      this.add(datagram.value);
    }
    return this.lines[this.taken++];
  }

  drainLines(): SentLine[] {
    for (let datagram; (datagram = this.socket.tryReceive()) !== undefined;) this.add(datagram);
    for (const sender of this.unfinished.keys()) this.cutOff(sender);
    return this.lines.splice(this.taken);
  }

  abort(): void {
    const { dropped, isOpen } = this.socket;
    if (isOpen && dropped > 0) {
      say(`${this.name}: dropped ${dropped} datagrams while the output was behind`);
    }
    this.socket.close().drop();
  }

  [Symbol.asyncDispose](): Future<void> {
    this.abort();
    return this.socket[Symbol.asyncDispose]();
  }

  private add({ data, from }: Datagram): void {
    const text = decoder.decode(data);
    if (this.targets.isEcho(text, from)) return;
    const sender = formatAddress(from);
    // A new sentence shows that the rest of the last one was lost.
    if (/^[$!]/.test(text) && this.unfinished.has(sender)) this.cutOff(sender);
    const lines = `${this.unfinished.get(sender) ?? ""}${text}`.split(/[\r\n]+/);
    const rest = ENDS_IN_CHECKSUM.test(lines.at(-1)!) ? "" : lines.pop()!;
    for (const line of lines) if (line !== "") this.push(sender, line, false);
    this.unfinished.delete(sender);
    if (rest !== "") this.unfinished.set(sender, rest);
    if (rest.length > MAX_LINE) this.cutOff(sender);
    if (this.unfinished.size > MAX_SENDERS) this.cutOff(this.unfinished.keys().next().value!);
  }

  private cutOff(sender: string): void {
    this.push(sender, this.unfinished.get(sender)!, true);
    this.unfinished.delete(sender);
  }

  private push(sender: string, data: string, fragment: boolean): void {
    this.lines.push({ status: "data", data, fragment, sender });
  }
}
