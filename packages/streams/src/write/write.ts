import { type Context, Future, type PENDING, type Poll, UsageError } from "@pendant/futures";
import { LimitError } from "../errors.ts";
import { describe } from "../options.ts";
import { ACCEPTED, TIMEOUT, type WriteResult } from "../results.ts";
import type { RefusedWrites } from "./losses.ts";
import type { Output } from "./output.ts";
import { QueuedWrite } from "./requests.ts";

/** The least that a waiting write counts for, so that the limit bounds their number too. */
const MIN_COST = 64;

const encoder = new TextEncoder();

/** A write that was accepted at its call. */
class Accepted extends Future<WriteResult> {
  override get isUnused(): boolean {
    return false;
  }

  override pend(cx: Context): Poll<WriteResult> {
    return this.inlinePend(cx);
  }

  override next(): IteratorResult<typeof PENDING, WriteResult> {
    return this.inlineNext();
  }

  protected poll(): WriteResult {
    return ACCEPTED;
  }
}

/** A write to an output that is not open. Its bytes count as lost until the caller is told. */
class Refused extends Future<WriteResult> {
  private readonly output: Output;
  private readonly length: number;
  private readonly refusals: RefusedWrites;

  constructor(output: Output, length: number) {
    super();
    this.output = output;
    this.length = length;
    this.refusals = output.refuse(this, length);
  }

  override get isUnused(): boolean {
    return false;
  }

  protected poll(): never {
    throw this.output.refusal();
  }

  protected override abandon(): void {
    this.refusals.subtract(this.length);
  }
}

/** Starts a write of `data`, with `suffix` after it if it is text. */
export function write(
  output: Output,
  data: Uint8Array | string,
  suffix: string,
  timeout: number,
): Future<WriteResult> {
  if (typeof data !== "string") checkBytes(data);
  if (output.state !== "open") return new Refused(output, data.length + suffix.length);
  const rest = offer(output, data, suffix);
  if (rest === undefined) return output.state === "open" ? new Accepted() : new Refused(output, 0);
  const cost = Math.max(rest.length, MIN_COST);
  if (output.waitingBytes > 0 && output.waitingBytes + cost > output.maxLength) {
    throw new LimitError(
      `${output.requests.size} writes are waiting for room already, and this one would take them ` +
        `past maxLength, ${output.maxLength} bytes. Wait for each write before making the next.`,
    );
  }
  const bytes = rest === data ? new Uint8Array(rest) : rest;
  const commit = (): void => output.queue.adopt(bytes);
  return new QueuedWrite(output, timeout, bytes.length, cost, commit).start();
}

export function tryWrite(output: Output, data: Uint8Array | string): WriteResult {
  if (typeof data !== "string") checkBytes(data);
  output.advance();
  const rest = output.state === "open" ? offer(output, data, "") : undefined;
  if (output.state !== "open") throw output.refusal();
  return rest === undefined ? ACCEPTED : TIMEOUT;
}

/** Accepts the write if that can be done now. Otherwise it gives the write's bytes. */
function offer(output: Output, data: Uint8Array | string, suffix: string): Uint8Array | undefined {
  if (typeof data === "string") {
    // Half a surrogate pair must not meet its other half only when the sink happens to be slow.
    const text = suffix === "" ? data.toWellFormed() : data + suffix;
    const { charset } = output;
    if (charset === undefined && output.tryAcceptText(text)) return undefined;
    checkSize(output, text.length);
    data = charset === undefined ? encoder.encode(text) : charset.encode(text.toWellFormed());
  }
  checkSize(output, data.length);
  if (data.length === 0) return undefined;
  if (!output.requests.isEmpty || !output.hasRoomFor(data.length)) return data;
  output.queue.append(data);
  return void output.send();
}

function checkBytes(data: Uint8Array): void {
  if (data instanceof Uint8Array) return;
  throw new UsageError(`A write takes a Uint8Array or a string, not ${describe(data)}.`);
}

function checkSize({ maxLength }: Output, length: number): void {
  if (length <= maxLength) return;
  throw new LimitError(
    `One write can hold ${maxLength} bytes, and this one has at least ${length}. ` +
      "Raise the writer's maxLength, or send it in parts with copy(Reader.from(data), writer).",
  );
}
