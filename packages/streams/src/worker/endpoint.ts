import { type Context, PENDING, type Poll } from "@pendant/futures";
import type { Source } from "../endpoint.ts";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { BackgroundSink } from "../endpoints/background-sink.ts";
import type { Service } from "./service.ts";

/** Closes a service when no call is left to throw its failure. */
function dismiss(service: Service): void {
  service.close().catch((error) => console.error("A worker stream failed to close:", error));
}

/** Ends the thread of a stream that was forgotten without being closed. */
const forgotten = new FinalizationRegistry(dismiss);

/** Both directions of a stream whose calls run on a worker. */
export class WorkerEndpoint extends BackgroundSink implements Source {
  private readonly service: Service;
  /** If so, it is closed by `closeRead`, which comes last. */
  private readonly isReadable: boolean;
  private readonly reading = new BackgroundCall<Uint8Array | null>();
  private readonly flushing = new BackgroundCall<void>();

  constructor(service: Service, isReadable: boolean) {
    super("a worker to write");
    this.service = service;
    this.isReadable = isReadable;
    forgotten.register(this, service, this);
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    const { reading } = this;
    if (!reading.isStarted) reading.start(this.keeping(this.service.call("read")));
    const chunk = reading.poll(cx, "a worker to read");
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
    return this.service.close();
  }

  override pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const count = super.pollWrite(cx, bytes);
    return count === 0 ? super.pollWrite(cx, bytes) : count;
  }

  protected send(bytes: Uint8Array): Promise<number> {
    return this.keeping(this.service.call("write", bytes));
  }

  pollFlush(cx: Context): Poll<void> {
    const { flushing } = this;
    if (!flushing.isStarted) flushing.start(this.keeping(this.service.call("flush")));
    return flushing.poll(cx, "a worker to flush");
  }

  async closeWrite(): Promise<void> {
    if (this.isReadable) return;
    // An output that was never written to is still made, as an empty file would be.
    await this.service.open();
    await this.closeRead();
  }

  abortWrite(): void {
    if (!this.isReadable && forgotten.unregister(this)) dismiss(this.service);
  }

  /** Keeps this endpoint from being collected, and so closed, until `call` has ended. */
  private keeping<T>(call: Promise<T>): Promise<T> {
    return call.finally(() => this);
  }
}
