import type { Context, Poll } from "@pendant/futures";
import type { Sink } from "../endpoint.ts";
import { MAX_SEND } from "../options.ts";
import { BackgroundCall } from "./background-call.ts";

/** A sink with one write in flight. Meanwhile the writer gathers small writes into the next. */
export abstract class BackgroundSink implements Sink {
  protected readonly call: BackgroundCall<number> = new BackgroundCall();
  private readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }

  /** Writes some of `bytes`, which are its own, and says how many. */
  protected abstract send(bytes: Uint8Array<ArrayBuffer>): PromiseLike<number>;

  /** Copies as many of the lent `bytes` as one `send` should get. */
  protected copy(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    return bytes.slice(0, MAX_SEND);
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    if (!this.call.isStarted) this.call.start(this.send(this.copy(bytes)));
    return this.call.poll(cx, this.reason);
  }
}
