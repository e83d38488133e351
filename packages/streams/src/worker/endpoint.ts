import { type Context, PENDING, type Poll } from "@pendant/futures";
import type { Source } from "../endpoint.ts";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { BackgroundSink } from "../endpoints/background-sink.ts";
import type { EndpointThread } from "./thread.ts";

/** Closes a thread when no call is left to throw its failure. */
function closeAndLog(thread: EndpointThread): void {
  thread.close().catch((error) => console.error("A worker stream failed to close:", error));
}

/** Ends the thread of a stream that was forgotten without being closed. */
const forgotten = new FinalizationRegistry(closeAndLog);

/** Both directions of a stream whose calls run on a worker. */
export class WorkerEndpoint extends BackgroundSink implements Source {
  private readonly thread: EndpointThread;
  /** If so, it is closed by `closeRead`, which comes last. */
  private readonly isReadable: boolean;
  private readonly reading = new BackgroundCall(
    "a worker to read",
    () => this.whenOpen(() => this.thread.read()),
  );
  private readonly flushing = new BackgroundCall(
    "a worker to flush",
    () => this.whenOpen(() => this.thread.run("flush")),
  );

  constructor(thread: EndpointThread, isReadable: boolean) {
    super("a worker to write");
    this.thread = thread;
    this.isReadable = isReadable;
    forgotten.register(this, thread, this);
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    const chunk = this.reading.poll(cx);
    return chunk === PENDING || chunk?.length !== 0 ? chunk : this.pollRead(cx);
  }

  cancelRead(): void {
    this.reading.withdraw();
  }

  discardInput(): void {
    this.reading.discard((chunk) => chunk !== null);
  }

  closeRead(): Promise<void> {
    forgotten.unregister(this);
    return this.thread.close();
  }

  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const count = super.pollWrite(cx, bytes);
    return count === 0 ? super.pollWrite(cx, bytes) : count;
  }

  protected send(bytes: Uint8Array): Promise<number> {
    return this.whenOpen(() => this.thread.run("write", bytes));
  }

  pollFlush(cx: Context): Poll<void> {
    return this.flushing.poll(cx);
  }

  async closeWrite(): Promise<void> {
    if (this.isReadable) return;
    // An output that was never written to is still made, as an empty file would be.
    await this.thread.open();
    await this.closeRead();
  }

  abortWrite(): void {
    if (!this.isReadable && forgotten.unregister(this)) closeAndLog(this.thread);
  }

  private whenOpen<T>(call: () => Promise<T>): Promise<T> {
    // The closure keeps this endpoint from being collected, and so closed, during the call.
    return this.thread.open().then(call).finally(() => this);
  }
}
