import fs from "node:fs";
import { type Context, type Future, PENDING, type Poll, UsageError } from "@pendant/futures";
import type { Source } from "../endpoint.ts";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { CHUNK_SIZE } from "../options.ts";
import type { ReaderOptions } from "../read/options.ts";
import { Reader } from "../reader.ts";
import { BLOCK_SIZE, Descriptor, Opening } from "./descriptor.ts";

/** How to read a file. Unlike other readers, it is `fatal` by default. */
export interface FileReaderOptions extends ReaderOptions {
  /** The offset of the first byte to read. 0 by default. */
  readonly start?: number;
}

/** No runtime-neutral call waits for a pipe, so an empty one is asked again, at least this often. */
const MAX_RETRY_MS = 32;
/** Stands for the count of a read that found a pipe empty. */
const EMPTY = -1;

class FileSource implements Source {
  private readonly file: Descriptor;
  private readonly call = new BackgroundCall<number>();
  /** One buffer is filled while the other is lent out. */
  private filling: Uint8Array;
  private lent: Uint8Array;
  /** `null` reads on from wherever the descriptor is, which is all that a pipe allows. */
  private position: number | null;
  private retry: ReturnType<typeof setTimeout> | undefined = undefined;
  private retryMs = 0;

  constructor(file: Descriptor, start: number) {
    this.file = file;
    const size = file.size > BLOCK_SIZE ? BLOCK_SIZE : CHUNK_SIZE;
    this.filling = new Uint8Array(size);
    this.lent = new Uint8Array(size);
    this.position = start > 0 ? start : null;
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    if (!this.call.isStarted) this.fill();
    const count = this.call.poll(cx, "a file to be read");
    if (count === PENDING) return PENDING;
    if (count === 0) return null;
    if (count === EMPTY) {
      this.retryLater();
      return this.pollRead(cx);
    }
    this.retryMs = 0;
    [this.lent, this.filling] = [this.filling, this.lent];
    if (this.position !== null) this.position += count;
    if (this.file.isRegular) this.fill();
    return this.lent.subarray(0, count);
  }

  cancelRead(): void {
    this.call.withdraw();
    if (this.retry === undefined) return;
    clearTimeout(this.retry);
    this.retry = undefined;
    this.call.isStarted = false;
  }

  closeRead(): Promise<void> | void {
    return this.file.isRegular ? this.file.close() : this.file.discard();
  }

  /** The first retry is at once, which keeps up with a fast writer. */
  private retryLater(): void {
    const delay = this.retryMs;
    this.retryMs = Math.min(2 * delay || 1, MAX_RETRY_MS);
    if (delay === 0) return;
    this.call.start();
    this.retry = setTimeout(() => this.fill(), delay);
  }

  private fill(): void {
    this.retry = undefined;
    const { file, filling, position } = this;
    const read = file.call<number>((fd, done) =>
      fs.read(
        fd,
        filling,
        0,
        filling.length,
        position,
        (error, count) => error?.code === "EAGAIN" ? done(null, EMPTY) : done(error, count),
      )
    );
    // A file that is read to its end needs no `close` to give its descriptor back.
    read.then((count) => count === 0 && file.discard(), () => file.discard());
    this.call.start(read);
  }
}

/** A blocking read of a pipe would hold a thread of the pool, and the process, past any timeout. */
async function openForReading(path: string | URL): Promise<Descriptor> {
  // This open waits for a pipe's writer, so that the lack of one means the end from then on.
  const file = await Descriptor.open(path, "r");
  // Windows has no such flag, and a second open there would be a second connection.
  if (!file.isPipe || fs.constants.O_NONBLOCK === undefined) return file;
  return await Descriptor.open(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK)
    .finally(() => file.discard());
}

/**
 * Opens a file for reading. Text that is not in the reader's `encoding` throws `EncodingError`,
 * unless `fatal` is false.
 *
 * Cancel safety: if the future is dropped, a file that still opens is closed again.
 * @throws the system's error, with its `code`, if the file cannot be opened.
 * @throws {UsageError} if an option is out of range.
 */
export function openReader(path: string | URL, options?: FileReaderOptions): Future<Reader> {
  const { start = 0, fatal = true } = options ?? {};
  if (!Number.isSafeInteger(start) || start < 0) {
    throw new UsageError(`start must be a whole number of bytes, 0 or more, not ${start}.`);
  }
  return new Opening(
    () => openForReading(path),
    (file) => new Reader(new FileSource(file, start), { ...options, fatal }),
  );
}
