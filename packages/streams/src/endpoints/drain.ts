import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import type { Source } from "../endpoint.ts";

/**
 * Drops the input of a duplex that is closing. A peer that is stuck sending to it may have stopped
 * reading, as an echo server does, and then the output would never be delivered.
 */
export class Drain extends Future<void> {
  private source: Source | undefined;
  private waiter: Context | undefined = undefined;

  constructor(source: Source) {
    super();
    this.source = source;
    void this.then();
  }

  /** Stops asking the source, which is about to be closed. */
  stop(): void {
    this.source?.cancelRead?.();
    this.source = undefined;
    this.waiter?.wake();
  }

  protected poll(cx: Context): Poll<void> {
    this.waiter = cx;
    try {
      const chunk = this.source?.pollRead(cx);
      if (chunk instanceof Uint8Array) cx.wake();
      if (chunk) return PENDING;
    } catch {
      // Nobody wants this input, and if the failure costs any output then the sink says so.
    }
    this.source = this.waiter = undefined;
  }
}
