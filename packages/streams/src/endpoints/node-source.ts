import { type Context, PENDING, type Poll, Queue, UsageError, Waker } from "@pendant/futures";
import { StreamError } from "../errors.ts";
import { CHUNK_SIZE } from "../options.ts";
import { outsideTask } from "../outside-task.ts";
import { ChunkSource, END } from "./chunks.ts";
import { isConnection, type NodeStream, SharedState } from "./node-stream.ts";

/** The part of a Node `Readable` that a reader uses. */
export interface NodeReadable extends NodeStream {
  readonly readableEnded?: boolean;
  readonly readableLength?: number;
  readonly readableEncoding?: string | null;
  read(): unknown;
  pause(): unknown;
  resume(): unknown;
}

/** Takes chunks as they flow, and pauses the stream once it is far enough ahead. */
export class NodeSource extends ChunkSource {
  readonly isBackground = true;
  mayCutLines: boolean;
  /** How many unread bytes make it pause the stream. */
  protected readonly readAhead: number = CHUNK_SIZE;
  private readonly stream: NodeReadable;
  private readonly shared: SharedState;
  private readonly waker = new Waker();
  private chunks = new Queue<unknown>();
  private bytesAhead = 0;
  private isFlowing = false;
  private isClosed = false;
  private ending: { error: unknown } | typeof END | undefined = undefined;

  constructor(stream: NodeReadable) {
    super();
    if (stream.readableEncoding && !/^utf-?8$/.test(stream.readableEncoding)) {
      throw new UsageError(
        `This stream decodes its bytes as ${stream.readableEncoding}. Leave setEncoding out, ` +
          "and give the reader an `encoding` instead.",
      );
    }
    this.stream = stream;
    this.mayCutLines = isConnection(stream);
    this.shared = SharedState.of(stream);
    this.shared.hasReader = true;
    stream.on("error", (error: unknown) => this.end({ error }));
    stream.on("end", () => this.end(END));
    stream.on("close", () => this.end(this.cutShort()));
    // Listening now keeps the output of a child process, which is thrown away at its exit otherwise.
    stream.pause();
    stream.on("data", (chunk) => this.receive(chunk as { length?: number }));
    if (stream.readableEnded) this.end(END);
    else if (stream.destroyed) this.end(this.cutShort());
  }

  protected pollChunk(cx: Context): Poll<unknown> {
    if (this.chunks.size === 0) this.takeBuffered(CHUNK_SIZE);
    if (this.chunks.size > 0) {
      if (this.chunks.size === 1) this.bytesAhead = 0;
      this.unref();
      return this.chunks.shift();
    }
    if (this.ending === END) return END;
    if (this.ending !== undefined) throw this.ending.error;
    this.waker.store(cx, "input from a Node stream");
    this.shared.setReading(true);
    if (!this.isFlowing) outsideTask(() => this.stream.resume());
    this.isFlowing = true;
    return PENDING;
  }

  cancelRead(): void {
    this.waker.clear();
    this.unref();
  }

  override discardInput(): void {
    super.discardInput();
    this.clear();
    this.takeBuffered(Infinity);
    this.clear();
  }

  closeRead(): void {
    this.isClosed = true;
    this.clear();
    this.unref();
    this.shared.isReaderClosed = true;
    if (this.shared.hasWriter) this.stream.resume();
    else this.stream.destroy?.();
  }

  private receive(chunk: { length?: number }): void {
    if (this.isClosed) return;
    this.chunks.push(chunk);
    if ((this.bytesAhead += chunk?.length || 1) > this.readAhead) this.pause();
    this.waker.wake();
  }

  /** Moves over what the stream has buffered, which it does not announce once it has failed. */
  private takeBuffered(most: number): void {
    const { stream, chunks } = this;
    for (let left = stream.readableLength ?? 0; left > 0 && this.bytesAhead < most;) {
      const count = chunks.size;
      const chunk = outsideTask(() => stream.read()) as { length?: number } | null;
      if (chunk === null) return;
      if (chunks.size === count) this.receive(chunk);
      left -= chunk.length || 1;
    }
  }

  /** Lets the process exit. Deno's standard input has no `unref`, and must be paused instead. */
  private unref(): void {
    this.shared.setReading(false);
    if (this.stream.fd === 0 && !("unref" in this.stream)) this.pause();
  }

  private pause(): void {
    this.isFlowing = false;
    this.stream.pause();
  }

  private clear(): void {
    this.chunks = new Queue();
    this.bytesAhead = 0;
  }

  private end(ending: { error: unknown } | typeof END): void {
    this.ending ??= ending;
    this.waker.wake();
  }

  private cutShort(): { error: unknown } {
    const { errored } = this.stream;
    return { error: errored ?? new StreamError("The stream was destroyed before its end.") };
  }
}
