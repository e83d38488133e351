import fs from "node:fs";
import type { Context, Future, Poll } from "@pendant/futures";
import { ByteQueue } from "../byte-queue.ts";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { BackgroundSink } from "../endpoints/background-sink.ts";
import { checkChoice } from "../options.ts";
import { type WriterOptions, writerSettings } from "../write/options.ts";
import { Writer } from "../writer.ts";
import { BLOCK_SIZE, Descriptor, Opening } from "./descriptor.ts";

/** How to write a file. Its `capacity` is 512 KiB by default: one half fills as the other is written. */
export interface FileWriterOptions extends WriterOptions {
  /** What to do if the file exists. `"replace"` by default. */
  readonly ifExists?: "replace" | "append" | "fail";
  /** The permissions of a new file, before the umask. `0o666` by default. */
  readonly mode?: number;
  /** Whether `flush` and `close` also wait for the bytes to reach the disk. */
  readonly durable?: boolean;
}

const FLAGS = { replace: "w", append: "a", fail: "wx" };

class FileSink extends BackgroundSink {
  private readonly file: Descriptor;
  private readonly isDurable: boolean;
  /** The bytes in flight. Nothing keeps them afterwards, so their storage is reused. */
  private readonly block = new ByteQueue();
  private readonly sync = new BackgroundCall<void>();

  constructor(file: Descriptor, isDurable: boolean) {
    super("a file to be written");
    this.file = file;
    this.isDurable = isDurable && file.isRegular;
  }

  protected override copy(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    const length = Math.min(bytes.length, BLOCK_SIZE);
    this.block.drop(this.block.size);
    this.block.append(bytes.subarray(0, length));
    return this.block.view();
  }

  protected send(bytes: Uint8Array): Promise<number> {
    return this.file.call((fd, done) => fs.write(fd, bytes, 0, bytes.length, null, done));
  }

  pollFlush(cx: Context): Poll<void> {
    if (!this.isDurable) return;
    if (!this.sync.isStarted) this.sync.start(this.file.call(fs.fsync));
    return this.sync.poll(cx, "a file to reach the disk");
  }

  closeWrite(): Promise<void> {
    return this.file.close();
  }

  abortWrite(): void {
    this.file.discard();
  }
}

/**
 * Opens a file for writing, and creates it if need be.
 *
 * Cancel safety: if the future is dropped, a file that still opens is closed again. It may have
 * been created or emptied.
 * @throws the system's error, with its `code`, if the file cannot be opened.
 * @throws {UsageError} if an option is out of range, before the file is touched.
 */
export function openWriter(path: string | URL, options?: FileWriterOptions): Future<Writer> {
  const { ifExists = "replace", mode = 0o666, durable = false } = options ?? {};
  const flags = FLAGS[checkChoice(ifExists, "ifExists", ["replace", "append", "fail"] as const)];
  const settings = writerSettings({ ...options, capacity: options?.capacity ?? 2 * BLOCK_SIZE });
  return new Opening(
    () => Descriptor.open(path, flags, mode),
    (file) => new Writer(new FileSink(file, durable), settings),
  );
}
