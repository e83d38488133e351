import type { Socket } from "node:net";
import type { Context, Poll } from "@pendant/futures";
import { NodeSink } from "../endpoints/node-sink.ts";
import { NodeSource } from "../endpoints/node-source.ts";
import { KIB } from "../options.ts";
import type { Address } from "./address.ts";
import { SocketError } from "./errors.ts";

/** From this many bytes, a send is worth a system call of its own. */
const LARGE = 16 * KIB;
/** Several chunks can come before a task has its turn, and pausing for each is slow. */
const READ_AHEAD = 256 * KIB;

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
  private readonly peerFailure: Failure;
  private holdsProcess = true;

  constructor(socket: Socket, failure: Failure) {
    super(socket, "input from a connection", READ_AHEAD);
    this.peerFailure = failure;
    // Nothing is waiting for it yet, so it must not hold the process.
    this.shared.setReading(false);
  }

  /** Sets whether a read that waits, now or later, keeps the process alive. */
  setHoldsProcess(holdsProcess: boolean): void {
    this.holdsProcess = holdsProcess;
    this.shared.setReading(holdsProcess && this.inbox.isAwaited);
  }

  protected override pollChunk(cx: Context): Poll<unknown> {
    try {
      const chunk = super.pollChunk(cx);
      if (!this.holdsProcess) this.shared.setReading(false);
      return chunk;
    } catch (error) {
      throw this.peerFailure.from(error);
    }
  }
}

export class SocketSink extends NodeSink {
  /** Whether the output is not all there was to send, so that its end must be a reset. */
  isCutShort = false;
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
    const isTaken = socket.writableLength === 0 && !socket.destroyed && !this.shared.failure;
    hasEnded = isTaken && mayEndAtOnce;
    if (hasEnded) return this.call.resolve(length);
    this.shared.setWriting(true);
  }

  override async closeWrite(): Promise<void> {
    if (this.isCutShort) return this.abortWrite();
    await super.closeWrite().catch((error) => Promise.reject(this.peerFailure.from(error)));
  }
}
