import { type Future, FutureList, PENDING, type Result, waitUntil } from "@pendant/futures";
import { DeviceError } from "../errors.ts";
import type { Steps } from "../steps.ts";
import type { DeviceFile } from "../sys/device-file.ts";
import type { Struct } from "../sys/struct.ts";
import { type Ioctl, type IoctlReply, IoctlThread } from "./ioctl-thread.ts";
import { SharedBus } from "./shared-bus.ts";

/**
 * A device whose ioctls block. Each has a thread of its own, so that a stuck bus holds up neither
 * the event loop nor another bus. The descriptor belongs to this thread, and outlives a crash there.
 */
export class KernelBus extends SharedBus {
  /** For the calls that never block. Use it only between transfers, and before `close`. */
  protected readonly file: DeviceFile;
  private readonly thread: IoctlThread;
  private readonly waiters = new FutureList();
  private isBusy = false;
  private isDescriptorLent = false;

  constructor(file: DeviceFile) {
    super(file.path);
    this.file = file;
    this.thread = new IoctlThread(file.sys.workerPrelude());
  }

  override *start(): Steps<void> {
    yield* this.call("open", null);
  }

  protected idle(): Future<void> {
    const check = (): void | typeof PENDING => this.isBusy ? PENDING : undefined;
    return waitUntil({ waiters: this.waiters, reason: `a transfer on ${this.path}`, check });
  }

  protected release(): void {
    if (!this.isDescriptorLent) this.file.sys.close(this.file.fd);
    if (!this.isBusy) this.thread.stop();
  }

  /** Makes one blocking call. */
  protected *ioctl(operation: string, request: number, struct: Struct): Steps<IoctlReply> {
    this.checkOpen(operation);
    const { bytes, pointers } = struct;
    const fd = this.file.sys.lend(this.file.fd);
    this.isDescriptorLent = true;
    return yield* this.call(operation, { fd, request, bytes, pointers });
  }

  /** The call runs to its end even if these steps are dropped, and keeps the bus busy until then. */
  private *call(operation: string, call: Ioctl | null): Steps<IoctlReply> {
    const { sys, fd, path } = this.file;
    let outcome!: Result<IoctlReply>;
    this.isBusy = true;
    this.thread.send(call, (result) => {
      outcome = result;
      if (this.isDescriptorLent) this.isClosed ? sys.close(fd) : sys.adopt(fd);
      if (this.isClosed) this.thread.stop();
      this.isBusy = this.isDescriptorLent = false;
      this.waiters.resolveAll();
    });
    yield this.idle();
    if (outcome.ok) return outcome.value;
    const cause = outcome.error as Error;
    // Deno and Node both name the flag that they want, which is all that their refusals share.
    const kind = cause.message.includes("--allow-") ? "permission" : "io";
    const reason = `the thread for its transfers failed. ${cause.message}`;
    throw new DeviceError({ kind, operation, path, reason, cause });
  }
}
