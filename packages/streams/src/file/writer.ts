import fs from "node:fs";
import { dirname } from "node:path";
import process from "node:process";
import {
  checkChoice,
  checkOptions,
  type Context,
  type Future,
  type Poll,
  UsageError,
} from "@pendant/futures";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { BackgroundSink } from "../endpoints/background-sink.ts";
import { DescriptorSink } from "../endpoints/descriptor-sink.ts";
import { codeOf, IS_DENO } from "../endpoints/host.ts";
import { pick, WRITER_KEYS, type WriterOptions, writerSettings } from "../options.ts";
import { Writer } from "../writer.ts";
import { BLOCK_SIZE, Descriptor, kindOf } from "./descriptor.ts";
import { type Opened, Opening } from "./opening.ts";

/** How to write a file. Its `capacity` is 512 KiB by default: one half fills as the other is written. */
export interface FileWriterOptions extends WriterOptions {
  /** What to do if the file exists. `"replace"` by default. */
  readonly ifExists?: "replace" | "append" | "fail";
  /** The permissions of a new file, before the umask. `0o666` by default. */
  readonly mode?: number;
  /** Whether `flush` and `close` also wait for the bytes, and a new file's name, to reach the disk. */
  readonly durable?: boolean;
}

const KEYS = [...WRITER_KEYS, "ifExists", "mode", "durable"] as const;

const { O_APPEND, O_CREAT, O_EXCL, O_TRUNC, O_WRONLY } = fs.constants;
const FLAGS = { replace: O_TRUNC, append: O_APPEND, fail: O_EXCL };

class FileSink extends BackgroundSink {
  /** A disk has no peer that could stall, and giving up on a slow one would lose data. */
  readonly closeTimeout: number | undefined;
  private readonly file: Descriptor;
  private readonly isDurable: boolean;
  private readonly sync = new BackgroundCall<void>(
    "a file to reach the disk",
    () => this.file.call<void>(fs.fsync),
  );

  constructor(file: Descriptor, isDurable: boolean) {
    super("a file to be written");
    this.file = file;
    this.closeTimeout = file.isRegular ? Infinity : undefined;
    this.isDurable = isDurable && file.isRegular;
  }

  protected override portion(bytes: Uint8Array): Uint8Array<ArrayBuffer> {
    return bytes.subarray(0, BLOCK_SIZE) as Uint8Array<ArrayBuffer>;
  }

  protected send(bytes: Uint8Array): Promise<number> {
    return this.file.call((fd, done) => fs.write(fd, bytes, 0, bytes.length, null, done));
  }

  pollFlush(cx: Context): Poll<void> {
    if (this.isDurable) return this.sync.poll(cx);
  }

  closeWrite(): Promise<void> {
    return this.file.close();
  }

  abortWrite(): void {
    this.file.discard();
  }
}

/** Gives `undefined` for a FIFO that has no reader yet. */
async function open(
  path: string | URL,
  flags: number,
  mode: number,
  isDurable: boolean,
  options: WriterOptions,
): Promise<Opened<Writer> | undefined> {
  const kind = await kindOf(path);
  const isPolled = kind === "fifo" || kind === "terminal";
  let file: Descriptor | undefined;
  try {
    file = await Descriptor.open(path, O_WRONLY | O_CREAT | flags, isPolled, mode);
    if (file.isRegular && file.size > 0 && options.encoding?.toLowerCase() === "utf-16") {
      throw new UsageError(
        `Text added to ${path} must have the byte order that it has. Set the encoding to ` +
          '"utf-16le" or "utf-16be"; a reader\'s `encoding` says which after its first line.',
      );
    }
    // An empty file may be new, whether this open made it or an earlier one that did not finish.
    if (isDurable && file.isRegular && file.size === 0) await syncDirectoryOf(path);
  } catch (error) {
    file?.discard();
    if (kind === "fifo" && codeOf(error) === "ENXIO") return undefined;
    throw error;
  }
  const sink = isPolled
    ? new DescriptorSink(file.fd, mostPerWrite(kind), () => file.close())
    : new FileSink(file, isDurable);
  return { file, toStream: () => new Writer(sink, options) };
}

/**
 * Deno's write goes on after a partial one, and throws away its count if it then finds no room.
 * So there each write must be one that the kernel takes whole or not at all.
 */
function mostPerWrite(kind: "fifo" | "terminal"): number {
  if (!IS_DENO) return BLOCK_SIZE;
  return kind === "terminal" ? 1 : process.platform === "linux" ? 4096 : 512;
}

/** A file's name is in its directory, and is lost in a power cut until that has been synced. */
async function syncDirectoryOf(path: string | URL): Promise<void> {
  // Windows cannot sync a directory.
  if (process.platform === "win32") return;
  const directory = await fs.promises.open(dirname(await fs.promises.realpath(path)), "r");
  try {
    await directory.sync();
  } catch (error) {
    // Nor can some file systems.
    if (codeOf(error) !== "EINVAL") throw error;
  } finally {
    await directory.close();
  }
}

/**
 * Opens a file for writing, and creates it if need be.
 *
 * Opening a FIFO waits for a reader. That wait, and a write to a full FIFO, check at least every 32
 * ms and hold no thread.
 *
 * Cancel safety: if the future is dropped, a file that still opens is closed again. It may have
 * been created or emptied.
 * @throws the system's error, with its `code`, if the file cannot be opened.
 * @throws {UsageError} if an option is out of range, before the file is touched.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { readFile } from "node:fs/promises";
 * import { openWriter } from "@pendant/streams/file";
 *
 * await using log = await openWriter("levels.log");
 * await log.writeLine("37 cm");
 * await log.flush();
 * assert.equal(await readFile("levels.log", "utf8"), "37 cm\n");
 * ```
 */
export function openWriter(path: string | URL, options?: FileWriterOptions): Future<Writer> {
  checkOptions(options, KEYS, "openWriter");
  const { ifExists = "replace", mode = 0o666, durable = false } = options ?? {};
  const flags = FLAGS[checkChoice(ifExists, "ifExists", ["replace", "append", "fail"] as const)];
  const writing = { ...pick(options, WRITER_KEYS), capacity: options?.capacity ?? 2 * BLOCK_SIZE };
  writerSettings(writing, "openWriter");
  return new Opening(() => open(path, flags, mode, durable, writing));
}
