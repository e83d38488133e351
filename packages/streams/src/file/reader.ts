import fs from "node:fs";
import {
  checkInteger,
  checkOptions,
  type Context,
  type Future,
  PENDING,
  type Poll,
  UsageError,
} from "@pendant/futures";
import type { Source } from "../endpoint.ts";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { Retry } from "../endpoints/retry.ts";
import { CHUNK_SIZE, pick, READER_KEYS, type ReaderOptions, readerSettings } from "../options.ts";
import { Reader } from "../reader.ts";
import { BLOCK_SIZE, Descriptor, kindOf } from "./descriptor.ts";
import { FifoSource, isUnnamedPipe } from "./fifo.ts";
import { type Opened, Opening } from "./opening.ts";

/** How to read a file. Unlike other readers, it is `fatal` by default. */
export interface FileReaderOptions extends ReaderOptions {
  /** The offset of the first byte to read. 0 by default. */
  readonly start?: number;
}

const KEYS = [...READER_KEYS, "start"] as const;

/** Stands for the count of a read that found a device empty. */
const EMPTY = -1;

class FileSource implements Source {
  readonly isBackground = true;
  private readonly file: Descriptor;
  private readonly call = new BackgroundCall("a file to be read", () => this.fill());
  /** One buffer is filled while the other is lent out. */
  private filling: Uint8Array;
  private lent: Uint8Array;
  /** `null` reads on from wherever the descriptor is, which is all that a device allows. */
  private position: number | null;
  private readonly retry = new Retry();

  constructor(file: Descriptor, start: number) {
    this.file = file;
    const size = file.size > BLOCK_SIZE ? BLOCK_SIZE : CHUNK_SIZE;
    this.filling = new Uint8Array(size);
    this.lent = new Uint8Array(size);
    this.position = start > 0 ? start : null;
  }

  pollRead(cx: Context): Poll<Uint8Array | null> {
    this.retry.cancel();
    const read = this.call.poll(cx);
    if (read === PENDING) return PENDING;
    const count = this.retry.poll(cx, "input from a device", read === EMPTY ? PENDING : read);
    if (count === PENDING) return PENDING;
    if (count === 0) return null;
    [this.lent, this.filling] = [this.filling, this.lent];
    if (this.position !== null) this.position += count;
    if (this.file.isRegular) this.call.start();
    return this.lent.subarray(0, count);
  }

  cancelRead(): void {
    this.call.withdraw();
    this.retry.cancel();
  }

  closeRead(): Promise<void> | void {
    return this.file.isRegular ? this.file.close() : this.file.discard();
  }

  private fill(): Promise<number> {
    const { file, filling, position } = this;
    const read = file.call<number>((fd, done) => {
      fs.read(fd, filling, 0, filling.length, position, (error, count) => {
        return error?.code === "EAGAIN" ? done(null, EMPTY) : done(error, count);
      });
    });
    // A file that is read to its end needs no `close` to give its descriptor back.
    read.then((count) => count === 0 && file.discard(), () => file.discard());
    return read;
  }
}

async function open(
  path: string | URL,
  start: number,
  options: ReaderOptions,
): Promise<Opened<Reader>> {
  const kind = await kindOf(path);
  const isPipe = kind === "fifo";
  if (isPipe && start > 0) {
    throw new UsageError(`${path} is a FIFO, which has no \`start\`. Leave it out.`);
  }
  const needsWriter = isPipe && !await isUnnamedPipe(path);
  const file = await Descriptor.open(path, fs.constants.O_RDONLY, kind !== "file");
  const source = isPipe ? new FifoSource(file) : new FileSource(file, start);
  const isReady = (): boolean => !needsWriter || (source as FifoSource).hasWriter();
  return { file, toStream: () => isReady() ? new Reader(source, options) : undefined };
}

/**
 * Opens a file for reading. Text that is not in the reader's `encoding` throws `EncodingError`,
 * unless `fatal` is false.
 *
 * Opening a FIFO waits for a writer. That wait, and a read of an empty FIFO, check at least every
 * 32 ms and hold no thread, so a timeout leaves nothing behind. An open misses a writer that comes
 * and goes between two checks without writing.
 *
 * Cancel safety: if the future is dropped, a file that still opens is closed again.
 * @throws the system's error, with its `code`, if the file cannot be opened.
 * @throws {UsageError} if an option is out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { writeFile } from "node:fs/promises";
 * import { openReader } from "@pendant/streams/file";
 *
 * await writeFile("levels.log", "37 cm\n38 cm\n");
 * await using log = await openReader("levels.log", { start: 6 });
 * assert.deepEqual(await log.readLine(), { status: "data", data: "38 cm", fragment: false });
 * ```
 */
export function openReader(path: string | URL, options?: FileReaderOptions): Future<Reader> {
  checkOptions(options, KEYS, "openReader");
  const start = checkInteger(options?.start ?? 0, "start", 0);
  const reading = { ...pick(options, READER_KEYS), fatal: options?.fatal ?? true };
  readerSettings(reading, "openReader");
  return new Opening(() => open(path, start, reading));
}
