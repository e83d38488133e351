import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import type { Duplex, FlushResult } from "@pendant/streams";
import type { Transmitter } from "./transmitter.ts";

/** Calls `act` at a moment when a port is sending nothing. */
export class WhenIdle extends Future<void> {
  private readonly port: Duplex;
  private readonly transmitter: Transmitter;
  private readonly act: () => void;
  private flush: Future<FlushResult> | undefined = undefined;

  constructor(port: Duplex, transmitter: Transmitter, act: () => void) {
    super();
    this.port = port;
    this.transmitter = transmitter;
    this.act = act;
  }

  protected poll(cx: Context): Poll<void> {
    // Another task may have written since the flush was called.
    do {
      this.flush ??= this.port.flush({ timeout: Infinity });
      if (this.flush.pend(cx) === PENDING) return PENDING;
      this.flush = undefined;
    } while (this.port.isOpen && !this.transmitter.isIdle);
    this.act();
  }

  protected override abandon(): void {
    this.flush?.drop();
  }
}
