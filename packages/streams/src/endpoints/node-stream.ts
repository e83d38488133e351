import { isSocket, linger, type NodeSocket, tryReset, unreportedReset } from "./node-socket.ts";

/** What Node's readable and writable streams have in common. */
export interface NodeStream extends Referenced {
  readonly fd?: unknown;
  readonly destroyed?: boolean;
  readonly errored?: unknown;
  on(event: string, listener: (value: unknown) => void): unknown;
  off(event: string, listener: (value: unknown) => void): unknown;
  destroy?(): unknown;
}

/** Something that keeps the process alive unless it is told not to. */
export interface Referenced {
  ref?(): unknown;
  unref?(): unknown;
}

const states = new WeakMap<NodeStream, SharedState>();

/** What the reader and the writer of one Node stream, such as a socket, must agree on. */
export class SharedState {
  hasReader = false;
  hasWriter = false;
  /** Whether the reader has closed, and left it to the writer to destroy the stream. */
  isReaderClosed = false;
  /** For TLS, the socket beneath, if it is known. */
  transport: NodeSocket | undefined = undefined;
  /** A failure of a socket that its stream has not been told of. */
  failure: Error | undefined = undefined;
  private readonly stream: NodeStream;
  private isTcp = false;
  private isReset = false;
  private isReading = false;
  private isWriting = false;
  private hasRef = true;

  private constructor(stream: NodeStream) {
    this.stream = stream;
    if (!isSocket(stream)) return;
    // A socket may forget its address when it is reset.
    const noteKind = (): void => void (this.isTcp = Boolean(stream.localPort));
    if (stream.connecting) stream.once("connect", noteKind);
    else noteKind();
  }

  static of(stream: NodeStream): SharedState {
    let shared = states.get(stream);
    if (shared === undefined) states.set(stream, shared = new SharedState(stream));
    return shared;
  }

  setReading(isReading: boolean): void {
    this.isReading = isReading;
    this.update();
  }

  setWriting(isWriting: boolean): void {
    this.isWriting = isWriting;
    this.update();
  }

  /** Why an end of the input may not be the peer's own, if there is a reason. */
  hiddenFailure(): unknown {
    const { stream } = this;
    if (!isSocket(stream)) return undefined;
    // The kernel tells of a TCP reset once. If a write has had that, the next read finds an end.
    return this.failure && this.isTcp ? this.failure : unreportedReset(stream);
  }

  /** Frees a stream that nobody reads or writes any more. */
  close(): void {
    if (!isSocket(this.stream) || !linger(this.stream)) this.destroy();
  }

  /** Frees the stream at once, so that the peer sees a failure if the transport can show one. */
  reset(): void {
    const { stream } = this;
    const socket = this.isTcp &&
      (this.transport ?? (!("encrypted" in stream) && stream as NodeSocket));
    if (this.isReset || !socket || !tryReset(socket)) return this.destroy();
    this.isReset = true;
    // Node corrupts its heap if a TLS socket that is writing is destroyed before this.
    socket.once("close", () => stream.destroy?.());
  }

  /** Frees the stream at once. */
  destroy(): void {
    if (!this.isReset) this.stream.destroy?.();
  }

  /** An open socket or pipe keeps the process alive, but should only while it is waited for. */
  private update(): void {
    const isWanted = this.isReading || this.isWriting;
    if (!this.hasReader || isWanted === this.hasRef) return;
    this.hasRef = isWanted;
    if (isWanted) this.stream.ref?.();
    else this.stream.unref?.();
  }
}
