import { type Context, Future, PENDING, type Poll, TimeoutError } from "@pendant/futures";
import { CHUNK_SIZE } from "./options.ts";
import type { Input } from "./read/input.ts";
import { Read } from "./read/read.ts";
import type { Reader } from "./reader.ts";
import type { Output } from "./write/output.ts";
import { Flush, QueuedWrite } from "./write/requests.ts";
import type { Writer } from "./writer.ts";

/** Other tasks get a turn after this many chunks. */
const CHUNKS_PER_POLL = 16;

const ARRIVED = { status: "data" } as const;

/** Waits for input, and leaves it queued. */
function arrival({ queue }: Input): typeof ARRIVED | undefined {
  return queue.size > 0 ? ARRIVED : undefined;
}

class Copy extends Future<number> {
  private readonly input: Input;
  private readonly output: Output;
  private step: Read<typeof ARRIVED> | QueuedWrite | Flush | undefined = undefined;
  private copied = 0;

  constructor(input: Input, output: Output) {
    super();
    this.input = input;
    this.output = output;
  }

  protected poll(cx: Context): Poll<number> {
    const { input, output } = this;
    for (let steps = 0; steps < 2 * CHUNKS_PER_POLL; steps++) {
      const step = this.step ??= new Read(input, input.rules.timeout, arrival, undefined);
      const result = step.pend(cx);
      if (result === PENDING) return PENDING;
      this.step = undefined;
      if (result.status === "flushed") return this.copied;
      if (result.status === "data") this.step = this.write().start();
      if (result.status === "finished") this.step = new Flush(output, output.timeout).start();
      if (result.status === "timeout") {
        throw new TimeoutError(step instanceof Read ? input.rules.timeout : output.timeout);
      }
    }
    cx.wake();
    return PENDING;
  }

  protected override abandon(): void {
    this.step?.drop();
  }

  /** Waits for room, and then moves queued input across in one step. */
  private write(): QueuedWrite {
    const { input, output } = this;
    const most = Math.min(input.queue.size, Math.max(output.capacity >> 1, CHUNK_SIZE));
    return new QueuedWrite(output, output.timeout, most, 0, () => {
      input.window.close();
      const length = Math.min(input.queue.size, most);
      output.queue.append(input.queue.view(length));
      input.consume(length);
      this.copied += length;
    });
  }
}

/**
 * Writes all the rest of `reader` to `writer`, flushes it, and gives the number of bytes. It goes
 * at the pace of the slower side, and closes neither.
 *
 * Cancel safety: every byte is either still in the reader or accepted by the writer, so a second
 * `copy` goes on exactly where the first stopped.
 * @throws {TimeoutError} if either stream has a `timeout`, and one wait on it takes longer.
 * @throws what a read, a write or a flush throws.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { copy, Reader, TextBuilder } from "@pendant/streams";
 *
 * const reader = Reader.from("header\nbody");
 * const body = new TextBuilder();
 * await reader.readLine();
 * assert.equal(await copy(reader, body), 4);
 * assert.equal(body.takeString(), "body");
 * ```
 */
export function copy(reader: Reader, writer: Writer): Future<number> {
  return new Copy(reader.input, writer.output);
}
