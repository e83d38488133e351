import {
  checkInteger,
  type Context,
  type Future,
  PENDING,
  type Poll,
  requireWait,
  UsageError,
} from "@pendant/futures";
import { type BytesLike, copyBytes, hex, show } from "../arguments.ts";
import { check, closedError, DeviceError, type ErrnoTable } from "../errors.ts";
import { type Closable, Resource } from "../lifetime.ts";
import { ERRNO } from "../sys/errno.ts";
import type { PolledFile } from "../sys/polled-file.ts";
import { Turns } from "../turns.ts";

/**
 * Any character device. Reads wait their turn in order, and so do writes. Nothing is read ahead.
 *
 * A driver that cannot tell when it is ready, such as that of `/dev/hwrng`, is tried again after
 * pauses that grow from 1 to 32 ms.
 */
export interface CharacterDevice extends Closable {
  /** The path that it was opened by. */
  readonly path: string;
  /**
   * Waits for input, and gives what one `read` of the kernel's does: whole records, from a device
   * that has them. `maxLength` is 4,096 bytes by default, and at most 1 MiB.
   *
   * Cancel safety: a dropped read has taken nothing. A finished one cannot be given back, so `all`
   * and `join` refuse it.
   * @throws {DeviceError} of kind `disconnected` if the device has gone, or its input has ended.
   */
  read(maxLength?: number): Future<Uint8Array<ArrayBuffer>>;
  /**
   * Waits until the driver has taken all of `bytes`.
   *
   * Cancel safety: a dropped write has written nothing, unless the driver takes a part at a time,
   * as a terminal's does.
   */
  write(bytes: BytesLike): Future<void>;
  /**
   * Makes an ioctl on this thread, and gives its result. A number is passed by value. A typed array
   * or a `DataView` is passed by address, and holds the kernel's answer afterwards.
   * @throws {UsageError} if `request` says that the kernel would use more memory than `argument` has.
   */
  ioctl(request: number, argument?: number | ArrayBufferView): number;
}

/** The largest size that a request number can state. */
export const MAX_ARGUMENT = 0x3fff;
const MAX_READ = 1 << 20;

const ERRORS: ErrnoTable = {
  EBADF: ["permission", "it was not opened for that. Change the option `access`."],
  EINVAL: ["unsupported", "its driver refuses that. Check the length and the contents."],
};

/** Every device shares it, since what the kernel puts there is copied out at once. */
let scratch: Uint8Array<ArrayBuffer> | undefined;

/** The one `CharacterDevice`. */
export class Device extends Resource implements CharacterDevice {
  readonly path: string;
  private readonly file: PolledFile;
  private readonly reads: Turns;
  private readonly writes: Turns;

  constructor(file: PolledFile) {
    super();
    this.file = file;
    this.path = file.path;
    this.reads = new Turns(`input from ${file.path}`, file.readable.cancel);
    this.writes = new Turns(`room in ${file.path}`, file.writable.cancel);
  }

  read(maxLength = 4096): Future<Uint8Array<ArrayBuffer>> {
    return this.reads.take(this.pollRead, checkInteger(maxLength, "maxLength", 1, MAX_READ), false);
  }

  write(bytes: BytesLike): Future<void> {
    const write = this.writes.take(this.pollWrite, { rest: copyBytes(bytes) });
    return requireWait(write, "A write to a device");
  }

  ioctl(request: number, argument: number | ArrayBufferView = 0): number {
    checkArgument(checkInteger(request, "An ioctl's request", 0, 0xffffffff), argument);
    const operation = `make ioctl ${hex(request)} on`;
    const { sys, fd, path } = this.openFile(operation);
    if (typeof argument === "number") {
      return check(sys.ioctl(fd, request, argument), operation, path, ERRORS);
    }
    // An old request does not state its size. A copy leaves room for the kernel to overrun.
    const bytes = new Uint8Array(argument.buffer, argument.byteOffset, argument.byteLength);
    const roomy = new Uint8Array(bytes.length + MAX_ARGUMENT);
    roomy.set(bytes);
    const result = sys.ioctl(fd, request, roomy);
    bytes.set(roomy.subarray(0, bytes.length));
    return check(result, operation, path, ERRORS);
  }

  override close(): Future<void> {
    return this.file.close();
  }

  private openFile(operation: string): PolledFile {
    if (this.file.isClosed) throw closedError(operation, this.path);
    return this.file;
  }

  private readonly pollRead = (cx: Context, maxLength: number): Poll<Uint8Array<ArrayBuffer>> => {
    const operation = "read from";
    const { sys, fd, path, readable } = this.openFile(operation);
    if (scratch === undefined || scratch.length < maxLength) scratch = new Uint8Array(maxLength);
    const length = sys.read(fd, scratch.subarray(0, maxLength));
    if (length === -ERRNO.EAGAIN) {
      readable.wait(cx, this.reads.reason);
      return PENDING;
    }
    if (check(length, operation, path, ERRORS) > 0) return scratch.slice(0, length);
    throw new DeviceError({
      kind: "disconnected",
      operation,
      path,
      reason: "its input has ended.",
    });
  };

  private readonly pollWrite = (cx: Context, write: { rest: Uint8Array }): Poll<void> => {
    const operation = "write to";
    const { sys, fd, path, writable } = this.openFile(operation);
    while (write.rest.length > 0) {
      const length = sys.write(fd, write.rest);
      if (length === -ERRNO.EAGAIN) {
        writable.wait(cx, this.writes.reason);
        return PENDING;
      }
      // A driver that takes nothing, and does not ask for a wait, never will take it.
      write.rest = write.rest.subarray(check(length || -ERRNO.EINVAL, operation, path, ERRORS));
    }
  };
}

function checkArgument(request: number, argument: number | ArrayBufferView): void {
  const size = request >>> 16 & MAX_ARGUMENT;
  const isFilledIn = request >>> 31 === 1;
  // Many requests that are marked as writing an `int` take it by value.
  if (typeof argument === "number" && !isFilledIn) checkInteger(argument, "An ioctl's argument", 0);
  else if (!ArrayBuffer.isView(argument) || argument.byteLength < size) {
    const given = ArrayBuffer.isView(argument) ? `one of ${argument.byteLength}` : show(argument);
    throw new UsageError(
      `The ioctl ${hex(request)} needs a typed array of at least ${size} bytes, not ${given}.`,
    );
  }
}
