import fs from "node:fs";
import { promisify } from "node:util";
import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import { BackgroundCall } from "../endpoints/background-call.ts";
import { KIB } from "../options.ts";

/** Each call is a trip to the thread pool, which at 64 KiB costs as much as the call itself. */
export const BLOCK_SIZE = 256 * KIB;

const open = promisify(fs.open);
const fstat = promisify(fs.fstat);
const close = promisify(fs.close);

/** An open file. It is never closed under a call, since its number could then be another file's. */
export class Descriptor {
  /** False for a pipe or a device, where a call can take any time. */
  readonly isRegular: boolean;
  readonly isPipe: boolean;
  /** Its length when it was opened. */
  readonly size: number;
  private readonly fd: number;
  private lastCall: Promise<unknown> = Promise.resolve();
  private closing: Promise<void> | undefined = undefined;

  private constructor(fd: number, stats: fs.Stats) {
    this.fd = fd;
    this.isRegular = stats.isFile();
    this.isPipe = stats.isFIFO();
    this.size = stats.size;
  }

  static async open(
    path: string | URL,
    flags: string | number,
    mode?: number,
  ): Promise<Descriptor> {
    const fd = await open(path, flags, mode);
    try {
      const stats = await fstat(fd);
      if (!stats.isDirectory()) return new Descriptor(fd, stats);
      const error = new Error(`EISDIR: '${path}' is a directory. Name a file in it.`);
      throw Object.assign(error, { code: "EISDIR", path });
    } catch (error) {
      await close(fd);
      throw error;
    }
  }

  /** Makes one call of `node:fs`. The one before it must have ended. */
  call<T>(start: (fd: number, done: (error: unknown, value?: T) => void) => void): Promise<T> {
    return this.lastCall = new Promise<T>((resolve, reject) => {
      start(this.fd, (error, value) => error ? reject(error) : resolve(value!));
    });
  }

  close(): Promise<void> {
    const release = (): Promise<void> => close(this.fd);
    return this.closing ??= this.lastCall.then(release, release);
  }

  /** Closes it for a caller that has lost nothing if that fails, or has a better error to give. */
  discard(): void {
    this.close().catch(() => {});
  }
}

/** Opens a file when first polled, and makes a stream of it. A file that opens too late is closed. */
export class Opening<Stream> extends Future<Stream> {
  private readonly open: () => Promise<Descriptor>;
  private readonly wrap: (file: Descriptor) => Stream;
  private readonly call = new BackgroundCall<Descriptor>();
  private opening: Promise<Descriptor> | undefined = undefined;

  constructor(open: () => Promise<Descriptor>, wrap: (file: Descriptor) => Stream) {
    super();
    this.open = open;
    this.wrap = wrap;
  }

  protected poll(cx: Context): Poll<Stream> {
    if (this.opening === undefined) this.call.start(this.opening = this.open());
    const file = this.call.poll(cx, "a file to open");
    return file === PENDING ? PENDING : this.wrap(file);
  }

  protected override abandon(): void {
    this.call.withdraw();
    this.opening?.then((file) => file.discard(), () => {});
  }
}
