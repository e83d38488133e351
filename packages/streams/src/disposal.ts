import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { StreamError } from "./errors.ts";
import type { CloseResult } from "./results.ts";
import type { Output } from "./write/output.ts";

interface Stream {
  readonly output?: Output;
  close(): Future<CloseResult>;
  abort(): void;
}

/**
 * A `close` whose timeout nobody would see. So it waits again for as long as bytes are moving, and
 * then aborts and throws.
 */
export class Disposal extends Future<void> {
  private readonly stream: Stream;
  private closing: Future<CloseResult>;
  private sent: number | undefined;

  constructor(stream: Stream) {
    super();
    this.stream = stream;
    this.closing = stream.close();
    this.sent = stream.output?.sent;
  }

  override get isUnused(): boolean {
    return false;
  }

  protected poll(cx: Context): Poll<void> {
    const { stream } = this;
    const { output } = stream;
    const result = this.closing.pend(cx);
    if (result === PENDING) return PENDING;
    // A source that is slow to close has nothing to lose.
    if (result.status === "closed" || output === undefined) return;
    if (output.isReleased) return output.throwIfUnreported();
    if (output.sent === this.sent) {
      const unsent = output.queue.size;
      stream.abort();
      throw new StreamError(
        `The stream did not close within its timeout, so it was aborted. ${unsent} accepted ` +
          "bytes were not sent, and the last that were may not have arrived.",
      );
    }
    this.sent = output.sent;
    this.closing = stream.close();
    return this.poll(cx);
  }

  protected override abandon(): void {
    this.closing.drop();
  }
}
