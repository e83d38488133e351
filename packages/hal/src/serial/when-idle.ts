import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import type { FlushResult } from "@pendant/streams";
import type { Terminal } from "./terminal.ts";
import type { Transmitter } from "./transmitter.ts";

/** Calls `act` at a moment when a port is sending nothing, or once it is closed, to throw. */
export class WhenIdle extends Future<void> {
  private readonly port: Terminal;
  private readonly transmitter: Transmitter;
  private readonly act: () => void;
  private flush: Future<FlushResult> | undefined = undefined;

  constructor(port: Terminal, transmitter: Transmitter, act: () => void) {
    super();
    this.port = port;
    this.transmitter = transmitter;
    this.act = act;
  }

  protected poll(cx: Context): Poll<void> {
    while (this.port.isUsable) {
      this.flush ??= this.port.flush({ timeout: Infinity });
      if (this.flush.pend(cx) === PENDING) return PENDING;
      this.flush = undefined;
      // Another task may have written since the flush was called.
      if (this.transmitter.isIdle) break;
    }
    this.act();
  }

  protected override abandon(): void {
    this.flush?.drop();
  }
}
