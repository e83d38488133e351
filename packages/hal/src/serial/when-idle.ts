import { type Context, Future, PENDING, type Poll, Timer } from "@pendant/futures";
import type { Duplex, FlushResult } from "@pendant/streams";
import type { Transmitter } from "./transmitter.ts";

/** Calls `start` at a moment when a port is sending nothing, and `end` after `ms` more. */
export class WhenIdle extends Future<void> {
  private readonly port: Duplex;
  private readonly transmitter: Transmitter;
  private readonly ms: number;
  private readonly start: () => void;
  private readonly end: (() => void) | undefined;
  private flush: Future<FlushResult> | undefined = undefined;
  private timer: Timer | undefined = undefined;

  constructor(
    port: Duplex,
    transmitter: Transmitter,
    ms: number,
    start: () => void,
    end?: () => void,
  ) {
    super();
    this.port = port;
    this.transmitter = transmitter;
    this.ms = ms;
    this.start = start;
    this.end = end;
  }

  protected poll(cx: Context): Poll<void> {
    while (this.timer === undefined) {
      this.flush ??= this.port.flush({ timeout: Infinity });
      if (this.flush.pend(cx) === PENDING) return PENDING;
      this.flush = undefined;
      // Another task may have written since the flush was called.
      if (this.port.isOpen && !this.transmitter.isIdle) continue;
      this.start();
      this.timer = Timer.after(cx.clock, this.ms);
    }
    if (!this.timer.expired(cx, "a break to end")) return PENDING;
    this.timer = undefined;
    this.end?.();
  }

  protected override abandon(): void {
    this.flush?.drop();
    if (this.timer === undefined) return;
    this.timer.cancel();
    try {
      this.end?.();
    } catch {
      // Only an unplug stops a break from ending, and the next read or write reports that.
    }
  }
}
