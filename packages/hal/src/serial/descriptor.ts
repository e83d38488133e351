import { type Context, PENDING, type Poll } from "@pendant/futures";
import type { Source } from "@pendant/streams";
import { type DeviceError, HUNG_UP, systemError } from "../errors.ts";
import { POLLHUP, POLLIN } from "../sys/constants.ts";
import type { DeviceFile } from "../sys/device-file.ts";
import { ERRNO } from "../sys/errno.ts";
import { Struct } from "../sys/struct.ts";
import type { Sys } from "../sys/sys.ts";
import type { Watch } from "../sys/watch.ts";
import { FLAG, REQUEST } from "./abi.ts";
import { Arrivals } from "./arrivals.ts";

/** The most that is taken from the kernel while nobody is reading. */
const READ_AHEAD = 64 * 1024;

/** A tty gives at most 4 KiB to a read. A reader copies it at once, so all ports share this. */
const memory = new ArrayBuffer(4096);
const scratch = new Uint8Array(memory);

/** Reads and writes one end of a terminal, without blocking. */
export class Descriptor implements Source {
  readonly path: string;
  protected readonly sys: Sys;
  readonly fd: number;
  protected readonly watch: Watch;
  private readonly inputReason: string;
  private readonly arrivals = new Arrivals(() => this.isSilent());
  /** Input that came while no read was waiting. */
  private ahead: Uint8Array | undefined = undefined;
  private aheadLength = 0;
  private readFailure: DeviceError | undefined = undefined;
  private suspensions = 0;
  private isDiscardDue = false;

  /** Watches `fd`, which must be non-blocking. The caller still owns it if this throws. */
  constructor({ sys, fd, path }: DeviceFile) {
    this.sys = sys;
    this.fd = fd;
    this.path = path;
    this.inputReason = `input from ${path}`;
    this.watch = sys.watch(fd, path);
  }

  pollRead(cx: Context): Poll<Uint8Array> {
    this.arrivals.trim(this.aheadLength);
    const length = this.aheadLength || this.receive(scratch, false);
    if (length === 0 && this.readFailure === undefined) {
      this.watch.readable.wait(cx, this.inputReason);
      return PENDING;
    }
    // A poll can come before the wake does.
    this.watch.readable.cancel();
    if (length === 0) throw this.readFailure;
    return this.aheadLength > 0 ? this.takeAhead() : new Uint8Array(memory, 0, length);
  }

  cancelRead(): void {
    this.watch.readable.abandon();
  }

  findPause(unread: number, ms: number): number | undefined {
    return this.arrivals.find(unread, ms, this.aheadLength);
  }

  discardInput(): void {
    if (this.aheadLength > 0) this.takeAhead();
    this.arrivals.trim(0);
    this.isDiscardDue = this.suspensions > 0;
    if (this.isDiscardDue) return;
    // It fails only after a hang-up, which has discarded the input already.
    this.sys.ioctl(this.fd, REQUEST.TCFLSH, FLAG.TCIFLUSH);
  }

  pollWrite(cx: Context, bytes: Uint8Array): Poll<number> {
    const count = this.suspensions > 0 ? -ERRNO.EAGAIN : this.sys.write(this.fd, bytes);
    if (count > 0) {
      this.watch.writable.cancel();
      return count;
    }
    if (count === -ERRNO.EINTR) return this.pollWrite(cx, bytes);
    if (count < 0 && count !== -ERRNO.EAGAIN) throw this.failure(count, "write to");
    this.watch.writable.wait(cx, "room in a serial driver");
    return PENDING;
  }

  cancelWrite(): void {
    this.watch.writable.cancel();
  }

  purgeOutput(): void {
    const result = this.sys.ioctl(this.fd, REQUEST.TCFLSH, FLAG.TCOFLUSH);
    if (result < 0) throw this.failure(result, "discard the output of");
  }

  discardOutput(): void {
    this.cancelWrite();
    this.sys.ioctl(this.fd, REQUEST.TCFLSH, FLAG.TCOFLUSH);
  }

  /** The kernel throws away unread input when a device is unplugged, so take it as it comes. */
  protected startReadingAhead(): void {
    this.watch.readable.onIdleEvent(this.readAhead);
  }

  /** Until `resume`, leaves the descriptor alone, as if it had no input and no room. */
  protected suspend(): void {
    if (this.suspensions++ === 0) this.watch.setMuted(true);
  }

  protected resume(): void {
    if (--this.suspensions > 0 || this.watch.isClosed) return;
    if (this.isDiscardDue) this.discardInput();
    this.watch.setMuted(false);
  }

  /** Call it before closing the descriptor. */
  protected stopWatching(): void {
    this.arrivals.stop();
    this.watch.close();
  }

  /** The `int` that an ioctl fills in, or `-errno`. */
  protected query(request: number, fd: number = this.fd): number {
    const answer = new Struct();
    return this.sys.ioctl(fd, request, answer.bytes) || answer.u32();
  }

  /** Whether a read that gave `result` has only to wait. */
  protected isEmpty(result: number): boolean {
    return result === -ERRNO.EAGAIN;
  }

  /** The error of a call. One unplug is one error, so that `close` does not report it again. */
  protected failure(result: number, operation: string): DeviceError {
    const error = systemError(result, operation, this.path, HUNG_UP);
    return error.kind === this.readFailure?.kind ? this.readFailure : error;
  }

  /** Gives how many bytes it read: 0 if there are none yet, or if it has set `readFailure`. */
  private receive(into: Uint8Array, isAhead: boolean): number {
    if (this.readFailure !== undefined || this.suspensions > 0) return 0;
    const result = this.sys.read(this.fd, into);
    if (result > 0) {
      this.arrivals.note(result, isAhead);
      return result;
    }
    if (result === -ERRNO.EINTR) return this.receive(into, isAhead);
    // A tty that has been hung up reads as an end of file, though nothing ended cleanly. So does an
    // empty one, once another program has set its VMIN to 0.
    if (result === 0 && (this.sys.poll(this.fd, 0) & POLLHUP) === 0) return 0;
    if (!this.isEmpty(result)) this.readFailure = this.failure(result || -ERRNO.EIO, "read from");
    return 0;
  }

  private isSilent(): boolean {
    return this.suspensions === 0 && (this.sys.poll(this.fd, POLLIN) & POLLIN) === 0;
  }

  private readonly readAhead = (): boolean => {
    while (this.aheadLength < READ_AHEAD) {
      const length = this.receive(scratch.subarray(0, READ_AHEAD - this.aheadLength), true);
      if (length === 0) return this.readFailure === undefined;
      this.ahead ??= new Uint8Array(READ_AHEAD);
      this.ahead.set(new Uint8Array(memory, 0, length), this.aheadLength);
      this.aheadLength += length;
    }
    return false;
  };

  private takeAhead(): Uint8Array {
    const bytes = this.ahead!.subarray(0, this.aheadLength);
    this.aheadLength = 0;
    this.startReadingAhead();
    return bytes;
  }
}
