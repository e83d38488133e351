import { StreamError } from "../errors.ts";
import { BackgroundSink } from "./background-sink.ts";
import { divertWriteErrors, isSocket } from "./node-socket.ts";
import { type NodeStream, SharedState } from "./node-stream.ts";

const CLOSED_EARLY = "The stream was closed before it took everything written to it.";

/** The part of a Node `Writable` that a writer uses. */
export interface NodeWritable extends NodeStream {
  readonly writableFinished?: boolean;
  readonly isTTY?: boolean;
  allowHalfOpen?: boolean;
  write(chunk: Uint8Array, callback: (error?: Error | null) => void): unknown;
  end(): unknown;
}

/** Counts a write only when the stream has confirmed it. */
export class NodeSink extends BackgroundSink {
  private readonly stream: NodeWritable;
  protected readonly shared: SharedState;
  /** Whether the stream is the process's own, and so must stay open. */
  private readonly isStandard: boolean;
  private failure: { error: unknown } | undefined = undefined;
  private isEnding = false;
  private onEnd: (() => void) | undefined = undefined;

  constructor(stream: NodeWritable) {
    super("a Node stream to take a write");
    this.stream = stream;
    this.shared = SharedState.of(stream);
    this.shared.hasWriter = true;
    this.isStandard = stream.fd === 1 || stream.fd === 2;
    // Otherwise a socket ends its output as soon as the peer does, with replies still to be written.
    if (stream.allowHalfOpen === false) stream.allowHalfOpen = true;
    if (isSocket(stream)) {
      divertWriteErrors(stream, (error) => this.fail(this.shared.failure ??= error));
    }
    stream.on("error", this.fail);
    if (this.isStandard) return;
    stream.on("close", () => this.fail(stream.errored ?? new StreamError(CLOSED_EARLY)));
    stream.on("finish", () => this.onEnd?.());
  }

  protected send(bytes: Uint8Array): void {
    if (this.failure !== undefined) throw this.failure.error;
    const { length } = bytes;
    this.shared.setWriting(true);
    this.stream.write(bytes, (error) => this.onWritten(error, length));
  }

  protected onWritten(error: Error | null | undefined, length: number): void {
    this.shared.setWriting(false);
    if (error || this.shared.failure) this.fail(error || this.shared.failure);
    else this.call.resolve(length);
  }

  backlog(): number {
    // What is left of the write in flight, which Node shows only on its handle.
    return (this.stream as { _handle?: { writeQueueSize?: number } })._handle?.writeQueueSize ?? 0;
  }

  async closeWrite(): Promise<void> {
    const { stream } = this;
    this.isEnding = true;
    // A stream destroyed after confirming the last write has lost nothing, unless it has an error.
    if (!this.isStandard && !stream.writableFinished && !stream.destroyed) {
      this.shared.setWriting(true);
      await new Promise<void>((resolve) => {
        this.onEnd = resolve;
        stream.end();
      });
    }
    if (stream.errored && !stream.writableFinished) throw stream.errored;
    this.release();
    if (this.shared.isReaderClosed) this.shared.close();
  }

  abortWrite(): void {
    const { shared } = this;
    this.release();
    // After a failure, the reader still has to get what had arrived.
    const isLeftToReader = shared.failure !== undefined && shared.hasReader &&
      !shared.isReaderClosed;
    if (this.isStandard || isLeftToReader) return;
    // Output that has been ended is whole.
    if (this.isEnding) shared.destroy();
    else shared.reset();
  }

  private readonly fail = (error: unknown): void => {
    this.failure ??= { error };
    if (this.call.isStarted) this.call.reject(this.failure.error);
    this.onEnd?.();
  };

  private release(): void {
    this.shared.hasWriter = false;
    this.shared.setWriting(false);
    const mayYetFail = this.call.isStarted || this.failure !== undefined;
    if (this.isStandard && !mayYetFail) this.stream.off("error", this.fail);
  }
}
