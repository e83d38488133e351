import { type Context, type Future, PENDING, type Poll } from "@pendant/futures";
import { openSerial } from "@pendant/hal";
import { Reader, type Source } from "@pendant/streams";
import { type Datagram, formatAddress, openUdp, type UdpSocket } from "@pendant/streams/net";
import type { Task } from "@pendant/task";
import type { Port } from "./flags.ts";
import { say } from "./status.ts";

const SERVER_MS = 10_000;
const [LF, DOLLAR, BANG] = new TextEncoder().encode("\n$!");
const ENDS_IN_CHECKSUM = /^\*[\da-f]{2}$/i;

const decoder = new TextDecoder();

/** Opens what a `--port` names. */
export function* openPort(port: Port, baudRate: number): Task<Reader> {
  switch (port.kind) {
    case "device":
      return yield* openSerial(port.name, { baudRate });
    case "tcp":
    case "rfc2217": {
      const url = `${port.kind}://${formatAddress(port.address)}`;
      return yield* openSerial(url, { baudRate, serverTimeout: SERVER_MS });
    }
    case "udp":
      return new Reader(new DatagramSource(port.name, yield* openUdp(port.address)));
  }
}

/**
 * Datagrams as a stream of lines. Some talkers send a sentence in each, with no line ending, and
 * some bridges cut their serial input anywhere.
 */
class DatagramSource implements Source {
  readonly isBackground = true;
  private readonly name: string;
  private readonly socket: UdpSocket;
  private receiving: Future<Datagram> | undefined = undefined;

  constructor(name: string, socket: UdpSocket) {
    this.name = name;
    this.socket = socket;
  }

  pollRead(cx: Context): Poll<Uint8Array> {
    for (;;) {
      const datagram = (this.receiving ??= this.socket.receive()).pend(cx);
      if (datagram === PENDING) return PENDING;
      this.receiving = undefined;
      if (datagram.data.length > 0) return withLineEnds(datagram.data);
    }
  }

  cancelRead(): void {
    this.receiving?.drop();
    this.receiving = undefined;
  }

  closeRead(): PromiseLike<void> {
    const { dropped } = this.socket;
    if (dropped > 0) say(`${this.name}: dropped ${dropped} datagrams while the output was behind`);
    return this.socket.close();
  }
}

/** Ends the line before a datagram that begins a sentence, and after one that finishes one. */
function withLineEnds(data: Uint8Array): Uint8Array {
  const start = data[0] === DOLLAR || data[0] === BANG ? 1 : 0;
  const end = ENDS_IN_CHECKSUM.test(decoder.decode(data.subarray(-3))) ? 1 : 0;
  const bytes = new Uint8Array(start + data.length + end).fill(LF);
  bytes.set(data, start);
  return bytes;
}
