import { type Context, Future, PENDING, type Poll, systemClock, waitUntil } from "@pendant/futures";
import { Deadline } from "./deadline.ts";
import { failProcess } from "./endpoints/host.ts";
import { blocksItsOwnReport } from "./endpoints/standard-output.ts";
import { StreamError } from "./errors.ts";
import type { Reader } from "./reader.ts";
import type { Output } from "./write/output.ts";
import type { Writer } from "./writer.ts";

/** How long output may stand still by default. A TCP peer's room shows only every megabyte or so. */
export const STALL_MS = 60_000;
/** The same once a cancel, a failure or the exit is waiting for it. */
const HURRIED_MS = 3500;
/** About how often progress is checked. */
const SAMPLE_MS = 500;

/**
 * Waits for a future. If `output` stalls for `limit` ms, or for the default time if that is
 * `undefined`, it drops the future and calls `onStall`.
 */
class StallLimit extends Future<void> {
  private readonly future: Future<unknown>;
  private readonly output: Output | undefined;
  private readonly limit: number | undefined;
  private readonly onStall: ((ms: number) => void) | undefined;
  private stillSamples = 0;
  private sample: Deadline | undefined = undefined;
  private sent = 0;
  private backlog: number | undefined = undefined;

  constructor(
    future: Future<unknown>,
    output: Output | undefined,
    limit: number | undefined,
    onStall?: (ms: number) => void,
  ) {
    super();
    this.future = future;
    this.output = output;
    this.limit = limit;
    this.onStall = onStall;
  }

  override get isUnused(): boolean {
    return false;
  }

  protected poll(cx: Context): Poll<void> {
    if (this.future.pend(cx) !== PENDING) return this.abandon();
    if (this.limit === Infinity) return PENDING;
    const output = this.output?.isReleased ? undefined : this.output;
    const isHurried = output === undefined || output.isExiting || cx.task?.isStopping;
    const limit = this.limit ?? (isHurried ? HURRIED_MS : STALL_MS);
    const samples = Math.max(Math.floor(limit / SAMPLE_MS), 1);
    while (this.stillSamples < samples) {
      if (this.sample === undefined) {
        // Simulated time would run out at once, while the host was still at work.
        const clock = output === undefined || output.sink.isBackground ? systemClock : cx.clock;
        this.sample = new Deadline(clock, limit / samples);
        this.sent = output?.sent ?? 0;
      }
      if (!this.sample.expired(cx, "a stream to close", this.output)) return PENDING;
      this.sample = undefined;
      this.stillSamples = output && this.hasMoved(output) ? 0 : this.stillSamples + 1;
    }
    this.abandon();
    this.onStall?.(limit);
  }

  protected override abandon(): void {
    this.sample?.cancel();
    this.future.drop();
  }

  private hasMoved({ sink, sent }: Output): boolean {
    const before = this.backlog;
    this.backlog = sink.backlog?.() ?? 0;
    return sent !== this.sent || before !== undefined && before !== this.backlog;
  }
}

/** Closes a stream within the limit of a disposal: its `timeout`, its sink's own, or the default. */
export function dispose(stream: Reader | Writer, timeout: number): Future<void> {
  const hasOwnLimit = (stream as Partial<Writer>).output?.sink.closeTimeout !== undefined;
  return closeUnlessStalled(stream, timeout !== Infinity || hasOwnLimit ? timeout : undefined);
}

/** Closes a stream. If no byte moves for `limit` ms, it aborts the stream and throws. */
export function closeUnlessStalled(stream: Reader | Writer, limit?: number): Future<void> {
  const { output } = stream as Partial<Writer>;
  return new StallLimit(stream.close({ timeout: Infinity }), output, limit, (ms) => {
    // A source that is slow to close has nothing to lose.
    if (output === undefined || output.isReleased) return output?.throwIfUnreported();
    const unsent = output.queue.size;
    stream.abort();
    // Printing the error would stop the event loop for good, and with it every signal handler.
    if (blocksItsOwnReport(output.sink)) return failProcess();
    throw new StreamError(
      `The stream sent nothing for ${ms} ms while it was closing, so it was aborted. ` +
        `${unsent} accepted bytes were not sent, and the last that were may not have arrived. ` +
        "To wait longer, give the stream a `timeout`, or wait for its close().",
    );
  });
}

/** Waits, before the process exits, while `output` delivers. It throws and closes nothing. */
export function flushAtExit(output: Output): Future<void> {
  output.isExiting = true;
  const delivered = waitUntil({
    waiters: output.waiters,
    reason: "a writer to flush before the exit",
    check() {
      output.advance();
      return output.isReleased || output.state === "open" && output.isFlushed || PENDING;
    },
  });
  return new StallLimit(delivered, output, Math.max(HURRIED_MS, output.sink.closeTimeout ?? 0));
}
