import { boxed, cleanupWait, type Future } from "@pendant/futures";
import { type CloseResult, Duplex, type Source, type TimeoutOptions } from "@pendant/streams";
import { Stepper, type Steps } from "../steps.ts";
import { streamOptionsOf, type TerminalOptions } from "./options.ts";
import { DEFAULT_CLOSE_TIMEOUT, Transmitter } from "./transmitter.ts";
import type { OutputQueue } from "./uart.ts";

/** How long a disposal may take once its task is stopping, and how often that is checked. */
const HURRIED_MS = 3500;
const CHECK_MS = 250;

/** Either end of a serial line, as a stream. */
export class Terminal extends Duplex {
  /** The path of the port. */
  readonly path: string;
  /** @internal */
  protected readonly transmitter: Transmitter;
  private readonly hurry: (() => void) | undefined;

  /** Takes over `end`. The options must have been checked. @internal */
  constructor(end: Source & OutputQueue, options: TerminalOptions) {
    const transmitter = new Transmitter(end, options.closeTimeout ?? DEFAULT_CLOSE_TIMEOUT);
    super(end, transmitter, streamOptionsOf(options));
    this.path = end.path;
    this.transmitter = transmitter;
    this.hurry = end.hurry?.bind(end);
  }

  /** Whether either direction is open. Cancelling a web stream ends only the input. @internal */
  get isUsable(): boolean {
    return this.isOpen || this.state === "open";
  }

  /**
   * Fails a waiting read at once, sends what was written, and frees the port. Output that stops
   * moving for `closeTimeout` is given up. A driver's queue goes down in steps, so unless CTS is low
   * it is also allowed the time of 512 bytes. An exit meanwhile gives that queue only its time on the
   * wire. For a port that was never closed, Linux itself holds the exit for up to 30 s.
   *
   * Cancel safety: the closing goes on after a timeout or a drop. `abort` ends it at once.
   * @throws {DeviceError} of kind "timeout", with the number of bytes, if output was given up.
   */
  override close(options?: TimeoutOptions): Future<CloseResult> {
    const closing = super.close(options);
    this.transmitter.beginClosing(() => this.unsent);
    return closing;
  }

  /** Closes it, for `await using` and `s.use`. Cancel safety: a cancel waits for the close. */
  override [Symbol.asyncDispose](): Future<void> {
    const { hurry } = this;
    const disposal = super[Symbol.asyncDispose]();
    return cleanupWait(hurry ? new Stepper(() => this.untilDelivered(disposal, hurry)) : disposal);
  }

  /** A stream's disposal takes flushed output for safe, and so may end before such a close has. */
  private *untilDelivered(disposal: Future<void>, hurry: () => void): Steps<void> {
    const hurriedAt = performance.now() + HURRIED_MS;
    yield disposal;
    do {
      const isStopping = yield boxed({ pend: (cx) => cx.task?.isStopping });
      if (isStopping && performance.now() >= hurriedAt) hurry();
    } while (((yield this.close({ timeout: CHECK_MS })) as CloseResult).status === "timeout");
  }
}
