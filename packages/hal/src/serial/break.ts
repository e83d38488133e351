import { type Context, Future, PENDING, type Poll, Timer } from "@pendant/futures";
import { closedError } from "../errors.ts";
import type { Terminal } from "./terminal.ts";
import type { Transmitter } from "./transmitter.ts";
import type { Uart } from "./uart.ts";
import { WhenIdle } from "./when-idle.ts";

/** The break state of one port, which one `Break` at a time holds. */
export class Breaker {
  /** Runs for as long as the break that is on the line should last. */
  timer: Timer | undefined = undefined;
  private readonly port: Terminal;
  private readonly transmitter: Transmitter;
  private readonly uart: Uart;

  constructor(port: Terminal, transmitter: Transmitter, uart: Uart) {
    this.port = port;
    this.transmitter = transmitter;
    this.uart = uart;
  }

  /** Finishes with the line in break and writes held back. */
  start(): Future<void> {
    return new WhenIdle(this.port, this.transmitter, () => {
      if (!this.port.isUsable) throw this.closed();
      this.uart.setBreak(true);
      this.transmitter.setPaused(true);
    });
  }

  /** Ends the break, if there is one, and wakes the task that holds it. */
  end(): void {
    const { timer } = this;
    if (timer === undefined) return;
    this.timer = undefined;
    timer.wake();
    timer.cancel();
    this.transmitter.setPaused(false);
    if (this.port.isUsable || this.port.state === "closing") this.uart.setBreak(false);
  }

  /** As `end`, but it does not throw. */
  cutShort(): void {
    try {
      this.end();
    } catch {
      // Only an unplug stops a break from ending, and the next read or write reports that.
    }
  }

  /** The error of a break that the port's closing refused or cut short. */
  closed(): Error {
    return closedError("send a break on", this.uart.path);
  }
}

/** Holds a line in break for `ms`, from a moment when nothing is being sent. */
export class Break extends Future<void> {
  private readonly breaker: Breaker;
  private readonly ms: number;
  private starting: Future<void> | undefined = undefined;
  private timer: Timer | undefined = undefined;

  constructor(breaker: Breaker, ms: number) {
    super();
    this.breaker = breaker;
    this.ms = ms;
  }

  protected poll(cx: Context): Poll<void> {
    const { breaker } = this;
    if (this.timer === undefined) {
      if ((this.starting ??= breaker.start()).pend(cx) === PENDING) return PENDING;
      breaker.timer = this.timer = Timer.after(cx.clock, this.ms);
    }
    const isOnTheLine = breaker.timer === this.timer;
    if (this.timer.expired(cx, "a break to end")) return isOnTheLine ? breaker.end() : undefined;
    if (isOnTheLine) return PENDING;
    this.timer.clear();
    throw breaker.closed();
  }

  protected override abandon(): void {
    if (this.timer === undefined) this.starting?.drop();
    else if (this.timer === this.breaker.timer) this.breaker.cutShort();
  }
}
