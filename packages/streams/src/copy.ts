import { type Context, Future, PENDING, type Poll, TimeoutError } from "@pendant/futures";
import { CHUNK_SIZE } from "./options.ts";
import type { Input } from "./read/input.ts";
import { Read, type Want } from "./read/read.ts";
import type { Reader } from "./reader.ts";
import type { Output } from "./write/output.ts";
import { Admission, Flush } from "./write/requests.ts";
import type { Writer } from "./writer.ts";

/** Other tasks get a turn after this many chunks. */
const CHUNKS_PER_POLL = 16;

const ARRIVED = { status: "data" } as const;

/** Waits for input, and leaves it queued. */
const ARRIVAL: Want<typeof ARRIVED> = { take: ({ queue }) => queue.size > 0 ? ARRIVED : undefined };

/** Waits for room, and then moves queued input across in one step. */
class Transfer extends Admission {
  private readonly input: Input;
  private readonly most: number;
  moved = 0;

  constructor(input: Input, output: Output) {
    const most = Math.min(input.queue.size, Math.max(output.capacity >> 1, CHUNK_SIZE));
    super(output, output.timeout, most);
    this.input = input;
    this.most = most;
  }

  protected commit(): void {
    const { input } = this;
    input.window.close();
    this.moved = Math.min(input.queue.size, this.most);
    this.output.queue.append(input.queue.view(this.moved));
    input.consume(this.moved);
  }
}

class Copy extends Future<number> {
  private readonly input: Input;
  private readonly output: Output;
  private step: Read<typeof ARRIVED> | Transfer | Flush | undefined = undefined;
  private copied = 0;

  constructor(input: Input, output: Output) {
    super();
    this.input = input;
    this.output = output;
  }

  protected poll(cx: Context): Poll<number> {
    const { input, output } = this;
    for (let steps = 0; steps < 2 * CHUNKS_PER_POLL; steps++) {
      const step = this.step ??= new Read(input, input.rules.timeout, ARRIVAL);
      const result = step.pend(cx);
      if (result === PENDING) return PENDING;
      this.step = undefined;
      switch (result.status) {
        case "data":
          this.step = new Transfer(input, output).start();
          break;
        case "accepted":
          this.copied += (step as Transfer).moved;
          break;
        case "finished":
          this.step = new Flush(output, output.timeout).start();
          break;
        case "flushed":
          return this.copied;
        case "timeout":
          throw new TimeoutError(step instanceof Read ? input.rules.timeout : output.timeout);
      }
    }
    cx.wake();
    return PENDING;
  }

  protected override abandon(): void {
    this.step?.drop();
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
 */
export function copy(reader: Reader, writer: Writer): Future<number> {
  return new Copy(reader.input, writer.output);
}
