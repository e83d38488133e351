import type { RemoteInfo, Socket } from "node:dgram";
import { isIP } from "node:net";
import { clearInterval, setInterval } from "node:timers";
import {
  checkOptions,
  cleanupWait,
  type Condition,
  type Future,
  FutureList,
  onUnreachable,
  OPENED,
  openingStamp,
  PENDING,
  type Poll,
  requireWait,
  UsageError,
  waitUntil,
} from "@pendant/futures";
import { MAX_HOST_DELAY_MS, Queue } from "@pendant/futures/internal";
import { codeOf, IS_BUN, IS_DENO } from "../endpoints/host.ts";
import { LimitError, StreamError } from "../errors.ts";
import { describe } from "../options.ts";
import { addressOf, formatAddress, type HostAndPort, LOOPBACK } from "./address.ts";
import { SocketError, systemError } from "./errors.ts";

/**
 * How many datagrams may be on their way to the kernel before `send` waits. Deno reorders them, and
 * so would a repeat on Bun.
 */
const MAX_SENDING = IS_DENO || IS_BUN ? 1 : 64;
/** Bun has the network's answer to an earlier datagram fail the next call, to whatever peer. */
const ECHOED = /^(ECONNREFUSED|EHOSTUNREACH|EHOSTDOWN|ENETUNREACH|ENOPROTOOPT|EMSGSIZE)$/;
/** How often a send that fails in that way is repeated, before the failure is taken for its own. */
const MAX_REPEATS = 4;
/** For how many peers a refusal is kept until it has been thrown. */
const MAX_REFUSALS = 64;
const MAX_SIZE = { 4: 65_507, 6: 65_527 };

const encoder = new TextEncoder();

/** One whole datagram. */
export interface Datagram {
  /** Its bytes, which may be none. */
  readonly data: Uint8Array<ArrayBuffer>;
  /** Who sent it. */
  readonly from: HostAndPort;
}

/**
 * A UDP socket, from `openUdp`. It holds the process only while something waits or is being sent.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openUdp, type UdpSocket } from "@pendant/streams/net";
 *
 * async function echoOnce(socket: UdpSocket): Promise<void> {
 *   const { data, from } = await socket.receive();
 *   await socket.send(data, from);
 * }
 *
 * await using server = await openUdp();
 * await using client = await openUdp();
 * await client.send(Uint8Array.of(7), server.address);
 * await echoOnce(server);
 * assert.deepEqual([...(await client.receive()).data], [7]);
 * ```
 */
export class UdpSocket implements AsyncDisposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /** Where it is bound, with the port that was picked. */
  readonly address: HostAndPort;
  /** One for each group that is bound. The first sends. */
  private readonly sockets: readonly Socket[];
  private readonly family: 4 | 6;
  private readonly arrived = new Queue<Datagram>();
  private readonly arrival: Condition<Datagram>;
  /** Resolved whenever a send is confirmed, and when the socket has closed. */
  private readonly senders = new FutureList();
  /** Holds the process in the socket's place: Deno cannot unref a receive that it has begun. */
  private readonly hold = setInterval(() => {}, MAX_HOST_DELAY_MS).unref();
  private sending = 0;
  private droppedCount = 0;
  private state: "open" | "closing" | "closed" = "open";
  private receiveFailure: SocketError | undefined = undefined;
  private readonly refusals = new Map<string, { error: SocketError; cancelReport(): void }>();

  /** @internal */
  constructor(sockets: readonly Socket[], capacity: number) {
    const { address: host, port } = sockets[0].address();
    this.sockets = sockets;
    this.address = { host, port };
    this.family = host.includes(":") ? 6 : 4;
    const waiters = new FutureList();
    this.arrival = {
      waiters,
      reason: `a datagram to ${formatAddress(this.address)}`,
      check: () => this.pollReceive(),
      left: () => this.unrefIfIdle(),
      giveBack: (datagram) => void (this.arrived.unshift(datagram), waiters.resolveOne()),
    };
    const onMessage = (bytes: Uint8Array, { address, port }: RemoteInfo): void => {
      if (!this.isOpen) return;
      if (this.arrived.size >= capacity) {
        this.arrived.shift();
        this.droppedCount++;
      }
      // The copy lets go of the runtime's buffer, which can be 64 KiB for each datagram.
      this.arrived.push({ data: new Uint8Array(bytes), from: { host: address, port } });
      waiters.resolveOne();
    };
    const onError = (error: Error): void => {
      if (isEchoed(error)) return;
      this.receiveFailure ??= new SocketError("receive on", this.address, error);
      waiters.resolveOne();
    };
    let open = sockets.length;
    const onClose = (): void => {
      if (--open > 0) return;
      this.state = "closed";
      clearInterval(this.hold);
      this.senders.resolveAll();
    };
    for (const socket of sockets) {
      socket.on("message", onMessage).on("error", onError).on("close", onClose);
    }
  }

  /** Whether it has not been closed. */
  get isOpen(): boolean {
    return this.state === "open";
  }

  /** How many datagrams were dropped because `capacity` were waiting. The kernel's are not seen. */
  get dropped(): number {
    return this.droppedCount;
  }

  /**
   * Gives the oldest datagram that is waiting.
   *
   * Cancel safety: a dropped receive takes nothing.
   * @throws {StreamError} if the socket is closed, or `SocketError` if the system reports a failure.
   */
  receive(): Future<Datagram> {
    return waitUntil(this.arrival);
  }

  /** Like `receive`, but gives `undefined` rather than wait. */
  tryReceive(): Datagram | undefined {
    if (!this.isOpen) throw this.closedError();
    if (this.arrived.size > 0) return this.arrived.shift();
    const failure = this.receiveFailure;
    this.receiveFailure = undefined;
    if (failure !== undefined) throw failure;
  }

  /**
   * Sends a copy of `data` as one datagram, text as UTF-8. It finishes once the runtime has taken
   * it. If the system then refuses it, `flush`, `close` or the next `send` to the same peer throws
   * that error. Other peers are not affected, and a peer that has gone is no error.
   *
   * Cancel safety: a send that is dropped or throws has sent nothing.
   * @throws {LimitError} at the call, if it is too long for a datagram.
   * @throws {StreamError} if the socket is closed, or `SocketError` for the other IP family.
   */
  send(data: Uint8Array | string, to: HostAndPort): Future<void> {
    checkOptions(to, ["host", "port"], "send");
    if (to?.port === undefined) throw new UsageError("send needs an address: { host, port }.");
    const address = addressOf(to, "send", 1);
    const bytes = this.copyOf(data);
    const sent = waitUntil({
      waiters: this.senders,
      reason: "room to send a datagram",
      check: () => this.pollSend(bytes, address),
    });
    return requireWait(sent, "A UDP send");
  }

  /**
   * Waits until the system has taken every datagram that was sent.
   *
   * Cancel safety: a drop discards nothing.
   * @throws {SocketError} if it refused one, unless an earlier call has thrown that.
   */
  flush(): Future<void> {
    return this.until("datagrams to be sent", () => this.sending === 0);
  }

  /**
   * Drops what was not received, hands the system what was sent, and closes the socket.
   *
   * Cancel safety: it starts at the call, and finishes even if the future is dropped.
   * @throws {SocketError} as `flush` does.
   */
  close(): Future<void> {
    if (this.isOpen) {
      this.state = "closing";
      this.hold.ref();
      while (this.arrived.size > 0) this.arrived.shift();
      this.arrival.waiters.resolveAll();
      this.senders.resolveAll();
      if (this.sending === 0) this.closeSockets();
    }
    return this.until("a UDP socket to close", () => this.state === "closed");
  }

  /** Closes the socket, for `await using` and `s.use`. */
  [Symbol.asyncDispose](): Future<void> {
    return cleanupWait(this.close());
  }

  private pollReceive(): Poll<Datagram> {
    const datagram = this.tryReceive();
    if (datagram === undefined) this.hold.ref();
    return datagram ?? PENDING;
  }

  private pollSend(bytes: Uint8Array, to: HostAndPort): Poll<void> {
    if (!this.isOpen) throw this.closedError();
    if ((isIP(to.host) || this.family) !== this.family) {
      const remedy = `This socket is IPv${this.family}, which its \`host\` chose.`;
      throw new SocketError("send a datagram to", to, systemError("EAFNOSUPPORT"), remedy);
    }
    if (this.refusals.size > 0) this.throwIfRefused([formatAddress(to)]);
    if (this.sending >= MAX_SENDING) return PENDING;
    this.dispatch(bytes, to, MAX_REPEATS);
    if (this.sending++ === 0) this.hold.ref();
  }

  private dispatch(bytes: Uint8Array, to: HostAndPort, repeats: number): void {
    this.sockets[0].send(bytes, to.port, to.host, (error) => {
      if (repeats > 0 && isEchoed(error)) return this.dispatch(bytes, to, repeats - 1);
      if (error) this.noteRefusal(error, to);
      if (--this.sending === 0 && this.state === "closing") this.closeSockets();
      this.unrefIfIdle();
      this.senders.resolveAll();
    });
  }

  private closeSockets(): void {
    for (const socket of this.sockets) socket.close();
  }

  private copyOf(data: Uint8Array | string): Uint8Array {
    if (typeof data !== "string" && !(data instanceof Uint8Array)) {
      throw new UsageError(`A send takes a Uint8Array or a string, not ${describe(data)}.`);
    }
    const bytes = typeof data === "string" ? encoder.encode(data) : new Uint8Array(data);
    const maxSize = MAX_SIZE[this.family];
    if (bytes.length <= maxSize) return bytes;
    throw new LimitError(
      `A datagram holds ${maxSize} bytes at most, not ${bytes.length}. Send it in parts.`,
    );
  }

  private until(reason: string, isDone: () => boolean): Future<void> {
    const check = (): Poll<void> =>
      isDone() ? this.throwIfRefused([...this.refusals.keys()]) : PENDING;
    return waitUntil({ waiters: this.senders, reason, check });
  }

  private noteRefusal(cause: Error, to: HostAndPort): void {
    const peer = formatAddress(to);
    if (this.refusals.has(peer) || this.refusals.size === MAX_REFUSALS) return;
    const remedy = "A broadcast needs `broadcast: true`" +
      (this.address.host === LOOPBACK ? ', and another machine needs `host: "0.0.0.0"`.' : ".");
    const isSetUp = /^(EACCES|EINVAL|ENETUNREACH|UNKNOWN)$/.test((cause as SocketError).code ?? "");
    const error = new SocketError("send a datagram to", to, cause, isSetUp ? remedy : undefined);
    // No later call may come to throw it.
    const cancelReport = onUnreachable(this, console.error.bind(console, error.message));
    this.refusals.set(peer, { error, cancelReport });
  }

  /** Throws the oldest refusal of one of `peers`, and forgets the rest of theirs. */
  private throwIfRefused(peers: readonly string[]): void {
    const refusals = peers.flatMap((peer) => this.refusals.get(peer) ?? []);
    for (const peer of peers) this.refusals.delete(peer);
    for (const { cancelReport } of refusals) cancelReport();
    if (refusals.length > 0) throw refusals[0].error;
  }

  private unrefIfIdle(): void {
    if (this.isOpen && this.sending === 0 && this.arrival.waiters.isEmpty) this.hold.unref();
  }

  private closedError(): StreamError {
    return new StreamError(`The UDP socket on ${formatAddress(this.address)} is closed.`);
  }
}

function isEchoed(error: unknown): boolean {
  return IS_BUN && ECHOED.test(String(codeOf(error)));
}
