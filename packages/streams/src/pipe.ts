import { bundle, type Context, PENDING, type Poll, Waker } from "@pendant/futures";
import { ByteQueue } from "./byte-queue.ts";
import { checkLength, CHUNK_SIZE, type DuplexOptions, splitOptions } from "./options.ts";
import type { Sink, Source } from "./endpoint.ts";
import { StreamError } from "./errors.ts";
import { Reader } from "./reader.ts";
import { Writer } from "./writer.ts";

class Pipe implements Source, Sink {
  private readonly capacity: number;
  private readonly queue = new ByteQueue();
  private readonly readable = new Waker();
  private readonly writable = new Waker();
  private writer: "open" | "closed" | "aborted" = "open";
  private hasReader = true;

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    if (this.queue.size > 0) {
      const bytes = this.queue.view();
      this.discardInput();
      return bytes;
    }
    if (this.writer === "closed") return null;
    if (this.writer === "aborted") throw new StreamError("The pipe's writer was aborted.");
    this.readable.store(cx, "input from a pipe");
    return PENDING;
  }

  cancelRead(): void {
    this.readable.clear();
  }

  discardInput(): void {
    this.queue.drop(this.queue.size);
    this.writable.wake();
  }

  closeRead(): void {
    this.hasReader = false;
    this.discardInput();
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    if (!this.hasReader) throw new StreamError("The pipe's reader is closed.");
    const count = Math.min(bytes.length, this.capacity - this.queue.size);
    if (count === 0) {
      this.writable.store(cx, "room in a pipe");
      return PENDING;
    }
    this.queue.append(count < bytes.length ? bytes.subarray(0, count) : bytes);
    this.readable.wake();
    return count;
  }

  closeWrite(): void {
    this.writer = "closed";
    this.readable.wake();
  }

  abortWrite(): void {
    this.writer = "aborted";
    this.readable.wake();
  }
}

/**
 * Makes a reader of what is written to a writer. The pipe holds `capacity` bytes, and the writer as
 * many again. Closing the writer ends the input, and aborting it makes the reader throw. Closing
 * the reader makes the writer fail.
 * @throws {UsageError} if an option is out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { pipe } from "@pendant/streams";
 *
 * const { reader, writer } = pipe();
 * await writer.write("21.5");
 * await writer.close();
 * assert.deepEqual(await reader.readAllText(), { status: "data", data: "21.5" });
 * ```
 */
export function pipe(options?: DuplexOptions): { reader: Reader; writer: Writer } {
  const { reading, writing } = splitOptions(options, "pipe");
  const ends = new Pipe(checkLength(options?.capacity ?? CHUNK_SIZE, "capacity", 1));
  const reader = new Reader(ends, reading);
  const writer = new Writer(ends, writing);
  return bundle({ reader, writer }, [reader, writer]);
}
