import { type Context, PENDING, type Poll, UsageError } from "@pendant/futures";
import type { Sink } from "../endpoint.ts";
import { StreamError } from "../errors.ts";
import { BackgroundCall } from "./background-call.ts";
import { ChunkSource, END } from "./chunks.ts";

/** The part of a web `ReadableStream` that a reader uses. */
export interface WebReadable {
  readonly locked: boolean;
  getReader(): {
    read(): Promise<{ done: boolean; value?: unknown }>;
    cancel(): Promise<void>;
    releaseLock(): void;
  };
}

/** The part of a web `WritableStream` that a writer uses. */
export interface WebWritable {
  readonly locked: boolean;
  getWriter(): {
    write(chunk: Uint8Array<ArrayBuffer>): Promise<void>;
    close(): Promise<void>;
    abort(reason: unknown): Promise<void>;
    releaseLock(): void;
  };
}

export class WebSource extends ChunkSource {
  private readonly reader: ReturnType<WebReadable["getReader"]>;
  private readonly call = new BackgroundCall<{ done: boolean; value?: unknown }>();

  constructor(stream: WebReadable) {
    super();
    this.reader = unlocked(stream).getReader();
  }

  protected pollChunk(cx: Context): Poll<unknown> {
    if (!this.call.isStarted) this.call.start(this.reader.read());
    const step = this.call.poll(cx, "input from a web stream");
    if (step === PENDING) return PENDING;
    return step.done ? END : step.value;
  }

  cancelRead(): void {
    this.call.withdraw();
  }

  closeRead(): Promise<void> {
    // Web Serial will not close a port while either of its streams is locked.
    return this.reader.cancel().finally(() => this.reader.releaseLock());
  }
}

export class WebSink implements Sink {
  private readonly writer: ReturnType<WebWritable["getWriter"]>;
  private readonly call = new BackgroundCall<void>();
  private length = 0;

  constructor(stream: WebWritable) {
    this.writer = unlocked(stream).getWriter();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    if (!this.call.isStarted) {
      this.length = bytes.length;
      this.call.start(this.writer.write(bytes.slice()));
    }
    return this.call.poll(cx, "a web stream to take a write") === PENDING ? PENDING : this.length;
  }

  async closeWrite(): Promise<void> {
    await this.writer.close();
    this.writer.releaseLock();
  }

  abortWrite(): void {
    const release = (): void => this.writer.releaseLock();
    this.writer.abort(new StreamError("The writer was aborted.")).then(release, release);
  }
}

function unlocked<S extends { readonly locked: boolean }>(stream: S): S {
  if (!stream.locked) return stream;
  throw new UsageError(
    "This web stream is locked: something else is using it. Release that first.",
  );
}
