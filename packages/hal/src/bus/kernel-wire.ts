import { type Future, Notification, ready, type Result } from "@pendant/futures";
import { WorkerPool } from "@pendant/task/worker";
import { closedError, DeviceError } from "../errors.ts";
import type { DeviceFile } from "./device-file.ts";
import type * as jobs from "./ioctl-jobs.ts";
import type { Steps, Wire } from "./shared-bus.ts";

const JOBS = `./ioctl-jobs.${import.meta.url.endsWith(".ts") ? "ts" : "js"}`;

const BUNDLING = "A bundle must have @pendant/hal/dist/bus/ioctl-jobs.js beside it: give the " +
  'bundler that file as a second entry, with --entry-naming "[name].[ext]".';

/**
 * A device whose ioctls block. Each has a thread of its own, so that a stuck bus holds up neither
 * the event loop nor another bus. The descriptor belongs to this thread, and outlives a crash there.
 */
export class KernelWire implements Wire {
  /** The device's path. */
  readonly path: string;
  /** For the calls that never block. Use it only between transfers, and before `close`. */
  protected readonly file: DeviceFile;
  private readonly pool = new WorkerPool<typeof jobs>(new URL(JOBS, import.meta.url), { size: 1 });
  private readonly becameIdle = new Notification();
  private unfinished = 0;
  private isDescriptorInUse = false;
  private isClosed = false;

  /** Takes charge of `file`. */
  constructor(file: DeviceFile) {
    this.file = file;
    this.path = file.path;
  }

  /** See `Wire`. */
  idle(): Future<void> {
    return this.unfinished === 0 ? ready() : this.becameIdle.wait();
  }

  /** See `Wire`. */
  close(): void {
    this.isClosed = true;
    if (!this.isDescriptorInUse) this.file.sys.close(this.file.fd);
    this.track(this.pool.close(), () => {});
  }

  /** Starts the thread. */
  *start(): Steps<void> {
    yield* this.finish("open", this.pool.run("prepare", this.path));
  }

  /** Throws once the descriptor must no longer be used: its number may be another file's. */
  protected checkOpen(operation: string): void {
    if (this.isClosed) throw closedError(operation, this.path);
  }

  /** Makes one blocking call. */
  protected *ioctl(operation: string, call: jobs.Ioctl): Steps<jobs.IoctlReply> {
    this.checkOpen(operation);
    this.isDescriptorInUse = true;
    const job = this.pool.run("ioctl", this.path, this.file.fd, call).finally(() => {
      this.isDescriptorInUse = false;
      if (this.isClosed) this.file.sys.close(this.file.fd);
    });
    return yield* this.finish(operation, job);
  }

  private *finish<T>(operation: string, job: PromiseLike<T>): Steps<T> {
    let outcome!: Result<T>;
    this.track(job, (result) => outcome = result);
    yield;
    if (outcome.ok) return outcome.value;
    const cause = outcome.error as Error;
    // Deno and Node both name the flag that they want, which is all that their refusals share.
    const kind = cause.message.includes("--allow-") ? "permission" : "io";
    const reason = /cannot find module|module not found/i.test(cause.message)
      ? `the module of the thread for its transfers is missing. ${BUNDLING}`
      : `the thread for its transfers failed. ${cause.message}`;
    throw new DeviceError({ kind, operation, path: this.path, reason, cause });
  }

  /** The wire is busy until `work` ends, whether or not anybody still waits for it. */
  private track<T>(work: PromiseLike<T>, keep: (outcome: Result<T>) => void): void {
    const end = (outcome: Result<T>): void => {
      keep(outcome);
      if (--this.unfinished === 0) this.becameIdle.notify();
    };
    this.unfinished++;
    work.then((value) => end({ ok: true, value }), (error) => end({ ok: false, error }));
  }
}
