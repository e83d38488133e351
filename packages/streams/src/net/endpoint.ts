import type { Socket } from "node:net";
import { type Context, isPending, type Poll } from "@pendant/futures";
import { NodeSink } from "../endpoints/node-sink.ts";
import { NodeSource } from "../endpoints/node-source.ts";
import { SharedState } from "../endpoints/node-stream.ts";
import { KIB } from "../options.ts";
import type { Address } from "./address.ts";
import { SocketError } from "./errors.ts";

/** From this many bytes, a send is worth a system call of its own. */
const LARGE = 16 * KIB;

/** The failure of a connection. Both directions throw the same error, so it is reported once. */
export class Failure {
  private readonly peer: Address;
  private error: SocketError | undefined = undefined;

  constructor(peer: Address) {
    this.peer = peer;
  }

  from(cause: unknown): SocketError {
    return this.error ??= new SocketError("use the connection with", this.peer, cause);
  }
}

export class SocketSource extends NodeSource {
  override readonly givesChunksAway = true;
  /** Several chunks can come before a task has its turn, and pausing for each is slow. */
  protected override readonly readAhead = 256 * KIB;
  private readonly peerFailure: Failure;
  private readonly state: SharedState;
  private holdsProcess = true;
  private isWaiting = false;

  constructor(socket: Socket, failure: Failure) {
    super(socket);
    this.peerFailure = failure;
    this.state = SharedState.of(socket);
    this.mayCutLines = true;
  }

  /** Sets whether a read that waits, now or later, keeps the process alive. */
  setHoldsProcess(holdsProcess: boolean): void {
    this.holdsProcess = holdsProcess;
    this.state.setReading(holdsProcess && this.isWaiting);
  }

  override cancelRead(): void {
    this.isWaiting = false;
    super.cancelRead();
  }

  protected override pollChunk(cx: Context): Poll<unknown> {
    this.isWaiting = false;
    try {
      const chunk = super.pollChunk(cx);
      this.isWaiting = isPending(chunk);
      if (!this.holdsProcess) this.state.setReading(false);
      return chunk;
    } catch (error) {
      throw this.peerFailure.from(error);
    }
  }
}

export class SocketSink extends NodeSink {
  /** How many writes have not called back yet. */
  private callbacksDue = 0;
  private readonly socket: Socket;
  private readonly peerFailure: Failure;

  constructor(socket: Socket, failure: Failure) {
    super(socket);
    this.socket = socket;
    this.call.runsForeignCode = false;
    this.peerFailure = failure;
  }

  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    try {
      return super.pollWrite(cx, bytes);
    } catch (error) {
      throw this.peerFailure.from(error);
    }
  }

  /** A socket is done with its bytes once it has confirmed them. */
  protected override portion(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    const length = this.nextLength(bytes);
    return (length === bytes.length ? bytes : bytes.subarray(0, length)) as Uint8Array<ArrayBuffer>;
  }

  protected override send(bytes: Uint8Array<ArrayBuffer>): void {
    const { socket } = this;
    if (socket.destroyed) return super.send(bytes);
    const { length } = bytes;
    // In a burst of small writes the second waits for its callback, so that the rest gather.
    const mayEndAtOnce = this.callbacksDue++ === 0 || length >= LARGE;
    let hasEnded = false;
    socket.write(bytes, (error) => {
      this.callbacksDue--;
      if (!hasEnded) this.onWritten(error, length);
    });
    const isTaken = socket.writableLength === 0 && !socket.destroyed && !socket.errored;
    hasEnded = isTaken && mayEndAtOnce;
    if (hasEnded) return this.call.resolve(length);
    this.shared.setWriting(true);
  }

  override closeWrite(): Promise<void> {
    return super.closeWrite().catch((error) => Promise.reject(this.peerFailure.from(error)));
  }

  override abortWrite(): void {
    if (this.socket.writableLength > 0) reset(this.socket);
    super.abortWrite();
  }
}

/** Closes a socket so that its peer sees a failure and not a clean end. Only plain TCP can. */
export function reset(socket: Socket): void {
  const isPlainTcp = socket.remotePort !== undefined && !("encrypted" in socket);
  // Node fails a reset during a shutdown, and then never closes the socket.
  const isShuttingDown = socket.writableEnded && !socket.writableFinished &&
    socket.writableLength === 0;
  if (isPlainTcp && !socket.destroyed && !isShuttingDown) socket.resetAndDestroy();
  else socket.destroy();
}
