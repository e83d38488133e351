import type { Server, Socket } from "node:net";
import { clearTimeout, setImmediate, setTimeout } from "node:timers";
import { FutureList } from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import { IS_BUN } from "../endpoints/host.ts";
import { SharedState } from "../endpoints/node-stream.ts";
import { type Address, formatAddress } from "./address.ts";
import { type Ends, endsOf } from "./connection.ts";
import { noteSecured } from "./tls.ts";

/** How many connections the kernel holds while the event loop is busy, and so the largest burst. */
export const KERNEL_BACKLOG = 4096;
/** A burst may exceed the backlog for as long as some connection is accepted this often. */
const BURST_MS = 2000;
/** A client that has not finished its TLS handshake by then loses its place. */
const HANDSHAKE_MS = 10_000;

export interface Arrival {
  readonly socket: Socket;
  readonly ends: Ends;
}

/** Whoever accepts the socket gets the error from it. */
function ignore(): void {}

/**
 * The connections that wait to be accepted. The runtimes take each from the kernel at once, and
 * cannot be told to stop, so the bound is kept here.
 */
export class Backlog {
  readonly waiters: FutureList = new FutureList();
  refused = 0;
  isClosed = false;
  private readonly address: Address;
  private readonly capacity: number;
  private ready = new Queue<Arrival>();
  private taken = 0;
  private burstTimer: ReturnType<typeof setTimeout> | undefined = undefined;
  /** The TCP sockets whose TLS handshake is under way, by their two addresses, oldest first. */
  private readonly handshakes = new Map<string, { socket: Socket; stopTimer(): void }>();

  constructor(server: Server, address: Address, capacity: number, isSecure: boolean) {
    this.address = address;
    this.capacity = capacity;
    // An accept that fails, as for lack of descriptors, is no reason to stop listening.
    server.on("error", () => void (server.listening && this.refused++));
    server.on("connection", (socket: Socket) => {
      socket.on("error", ignore).unref();
      if (isSecure) this.beginHandshake(socket);
      else this.add({ socket, ends: endsOf(socket, address) });
    });
    server.on("tlsClientError", (_, socket: Socket) => socket.destroy());
    server.on("secureConnection", (socket: Socket) => {
      socket.on("error", ignore).unref();
      const transport = this.endHandshake(this.keyOf(socket));
      if (transport === undefined) return void socket.destroy();
      noteSecured(socket, transport);
      const arrival = { socket, ends: endsOf(socket, address) };
      // Bun 1.2 sets it flowing after this event, which would lose its first input.
      if (IS_BUN) socket.on("readable", ignore);
      // Node has yet to send its session tickets, and tells nobody of a reset that it meets in that.
      setImmediate(() => {
        if (IS_BUN) socket.off("readable", ignore);
        this.add(arrival);
      });
    });
  }

  get size(): number {
    return this.ready.size;
  }

  /** Gives the oldest connection. There must be one. */
  take(): Arrival {
    this.taken++;
    return this.ready.shift();
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.burstTimer);
    for (const key of this.handshakes.keys()) this.endHandshake(key)!.destroy();
    while (this.ready.size > 0) SharedState.of(this.ready.shift().socket).reset();
    this.waiters.resolveAll();
  }

  private add(arrival: Arrival): void {
    if (this.isClosed || this.size >= this.capacity + KERNEL_BACKLOG) return this.refuse(arrival);
    this.ready.push(arrival);
    this.waiters.resolveOne();
    this.watchBurst();
  }

  /** A whole burst can come before any accept has its turn, so an excess is judged later. */
  private watchBurst(): void {
    if (this.size <= this.capacity || this.burstTimer !== undefined) return;
    const { taken } = this;
    // The tasks that the burst has woken get a turn first, even after a stall of the event loop.
    const judge = (): void => {
      this.burstTimer = undefined;
      if (this.taken !== taken) return this.watchBurst();
      const kept = new Queue<Arrival>();
      while (this.size > 0 && kept.size < this.capacity) kept.push(this.ready.shift());
      while (this.size > 0) this.refuse(this.ready.shift());
      this.ready = kept;
    };
    this.burstTimer = setTimeout(() => {
      this.burstTimer = setTimeout(judge, BURST_MS).unref();
    }).unref();
  }

  private refuse({ socket }: Arrival): void {
    this.refused++;
    SharedState.of(socket).reset();
  }

  /** Past the bound it is the oldest handshake that goes, so that silent clients lock nobody out. */
  private beginHandshake(socket: Socket): void {
    const key = this.keyOf(socket);
    // Sockets that were reset before they got here all have the same, empty address.
    if (this.isClosed || this.handshakes.has(key)) return void (this.refused++, socket.destroy());
    if (this.handshakes.size >= this.capacity + KERNEL_BACKLOG) {
      this.failHandshake(this.handshakes.keys().next().value!);
    }
    const fail = (): void => {
      if (this.handshakes.get(key)?.socket === socket) this.failHandshake(key);
    };
    const timer = setTimeout(fail, HANDSHAKE_MS).unref();
    this.handshakes.set(key, { socket, stopTimer: () => clearTimeout(timer) });
    socket.once("close", fail);
  }

  private failHandshake(key: string): void {
    this.refused++;
    this.endHandshake(key)!.destroy();
  }

  /** Gives the socket beneath the handshake, if that was still under way. */
  private endHandshake(key: string): Socket | undefined {
    const handshake = this.handshakes.get(key);
    handshake?.stopTimer();
    this.handshakes.delete(key);
    return handshake?.socket;
  }

  private keyOf(socket: Socket): string {
    const { local, remote } = endsOf(socket, this.address);
    return `${formatAddress(local)} ${formatAddress(remote)}`;
  }
}
