import { type Context, type Poll, UsageError } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { StreamError } from "../errors.ts";
import { Inbox } from "../inbox.ts";
import { CHUNK_SIZE } from "../options.ts";
import { outsideTask } from "../outside-task.ts";
import { ChunkSource, END } from "./chunks.ts";
import { host, IS_DENO } from "./host.ts";
import { isChildOutput, isSocket } from "./node-socket.ts";
import { type NodeStream, SharedState } from "./node-stream.ts";

/** The part of a Node `Readable` that a reader uses. */
export interface NodeReadable extends NodeStream {
  readonly readableEnded?: boolean;
  readonly readableLength?: number;
  readonly readableEncoding?: string | null;
  read(): unknown;
  pause(): unknown;
  resume(): unknown;
}

/**
 * Deno's older sockets are those with no `resetAndDestroy`. One that is paused during a read and then
 * resumed has two reads on one buffer, which corrupts its input. Paused as a plain stream, it stops
 * reading once its buffer is full.
 */
function pause(stream: NodeReadable): void {
  if (!IS_DENO || !isSocket(stream) || stream.resetAndDestroy) stream.pause();
  else host!.getBuiltinModule!("node:stream").Readable.prototype.pause.call(stream);
}

/** Takes chunks as they flow, and pauses the stream once it is far enough ahead. */
export class NodeSource extends ChunkSource {
  readonly isBackground = true;
  mayCutLines: boolean;
  protected readonly stream: NodeReadable;
  protected readonly shared: SharedState;
  protected readonly inbox: Inbox;
  /** How many unread bytes make it `overflow`. */
  protected readonly limit: number;
  protected isFlowing = false;
  /** How many chunks the stream has given. */
  protected received = 0;

  constructor(stream: NodeReadable, reason = "input from a Node stream", limit = CHUNK_SIZE) {
    super();
    if (stream.readableEncoding && !/^utf-?8$/.test(stream.readableEncoding)) {
      throw new UsageError(
        `This stream decodes its bytes as ${stream.readableEncoding}. Leave setEncoding out, ` +
          "and give the reader an `encoding` instead.",
      );
    }
    this.stream = stream;
    this.inbox = new Inbox(reason);
    this.limit = limit;
    this.mayCutLines = isSocket(stream) && !isChildOutput(stream);
    this.shared = SharedState.of(stream);
    this.shared.hasReader = true;
    stream.on("error", (error: unknown) => this.fail(error));
    stream.on("end", () => this.end());
    stream.on("close", () => this.noteClose());
    // Listening now keeps the output of a child process, which is thrown away at its exit otherwise.
    pause(stream);
    stream.on("data", (chunk) => this.receive(chunk));
    if (stream.readableEnded) this.inbox.end();
    else if (stream.destroyed) this.noteClose();
  }

  protected pollChunk(cx: Context): Poll<unknown> {
    if (this.inbox.size === 0) this.takeBuffered();
    const chunk = this.inbox.poll(cx);
    if (!isPending(chunk)) this.unref();
    else {
      this.shared.setReading(true);
      this.resume();
    }
    return chunk ?? END;
  }

  cancelRead(): void {
    this.inbox.cancel();
    this.unref();
  }

  override discardInput(): void {
    super.discardInput();
    this.takeBuffered();
    this.inbox.drop();
  }

  closeRead(): void {
    this.stopKeeping();
    this.shared.isReaderClosed = true;
    if (this.shared.hasWriter) this.resume();
    else this.shared.close();
  }

  /** Throws away what has come, and what will. */
  protected stopKeeping(): void {
    this.inbox.end();
    this.inbox.drop();
    this.unref();
  }

  protected receive(chunk: unknown): void {
    const { inbox } = this;
    this.received++;
    if (inbox.hasEnded) return;
    try {
      inbox.put(this.bytesOf(chunk));
    } catch (error) {
      inbox.fail(error);
      return this.pause();
    }
    if (inbox.size >= this.limit) this.overflow();
  }

  protected overflow(): void {
    this.pause();
  }

  /** Called at the stream's own end. */
  protected end(): void {
    const error = this.shared.hiddenFailure();
    if (error === undefined) this.inbox.end();
    else this.inbox.fail(error);
  }

  protected pause(): void {
    this.isFlowing = false;
    pause(this.stream);
  }

  protected resume(): void {
    if (this.isFlowing) return;
    this.isFlowing = true;
    outsideTask(() => this.stream.resume());
  }

  private noteClose(): void {
    const { errored, readableEnded } = this.stream;
    if (readableEnded) return;
    this.fail(errored ?? new StreamError("The stream was destroyed before its end."));
  }

  private fail(error: unknown): void {
    this.takeBuffered();
    this.inbox.fail(error);
  }

  /** Moves over what the stream has buffered, which it does not announce once it has failed. */
  private takeBuffered(): void {
    const { stream } = this;
    for (let left = stream.readableLength ?? 0; left > 0;) {
      const { received } = this;
      const chunk = outsideTask(() => stream.read()) as { length?: number } | null;
      if (chunk === null) return;
      if (this.received === received) this.receive(chunk);
      left -= chunk.length || 1;
    }
  }

  /** Lets the process exit. Deno's standard input has no `unref`, and must be paused instead. */
  private unref(): void {
    this.shared.setReading(false);
    if (this.stream.fd === 0 && !("unref" in this.stream)) this.pause();
  }
}
