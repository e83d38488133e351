import {
  CallbackContext,
  type Future,
  FutureList,
  PENDING,
  type Result,
  runInBackground,
  systemClock,
  waitUntil,
} from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import { WorkerPool } from "@pendant/task/worker";
import { DeviceError } from "../errors.ts";
import type { Steps } from "../steps.ts";
import type { DeviceFile } from "../sys/device-file.ts";
import type { Struct } from "../sys/struct.ts";
import type * as jobs from "./ioctl-jobs.ts";
import { SharedBus } from "./shared-bus.ts";

const JOBS = `./ioctl-jobs.${import.meta.url.endsWith(".ts") ? "ts" : "js"}`;

const BUNDLING = "A bundle must have @pendant/hal/dist/bus/ioctl-jobs.js beside it: give the " +
  'bundler that file as a second entry, with --entry-naming "[name].[ext]".';

/**
 * A device whose ioctls block. Each has a thread of its own, so that a stuck bus holds up neither
 * the event loop nor another bus. The descriptor belongs to this thread, and outlives a crash there.
 */
export class KernelBus extends SharedBus {
  /** For the calls that never block. Use it only between transfers, and before `close`. */
  protected readonly file: DeviceFile;
  private readonly pool = new WorkerPool<typeof jobs>(new URL(JOBS, import.meta.url), { size: 1 });
  private readonly waiters = new FutureList();
  private unfinished = 0;
  private isDescriptorInUse = false;

  constructor(file: DeviceFile) {
    super(file.path);
    this.file = file;
  }

  override *start(): Steps<void> {
    yield* this.runJob("open", this.pool.trySubmit("prepare", this.path)!);
  }

  protected idle(): Future<void> {
    const check = (): void | typeof PENDING => this.unfinished === 0 ? undefined : PENDING;
    return waitUntil({ waiters: this.waiters, reason: `a transfer on ${this.path}`, check });
  }

  protected release(): void {
    if (!this.isDescriptorInUse) this.file.sys.close(this.file.fd);
    this.track(this.pool.close(), () => {});
  }

  /** Makes one blocking call. */
  protected ioctl(operation: string, request: number, struct: Struct): Steps<jobs.IoctlReply> {
    this.checkOpen(operation);
    const { sys, path, fd } = this.file;
    const argument = { bytes: struct.bytes, pointers: struct.pointers };
    // There is one job at a time, so the pool always has room.
    const job = this.pool.trySubmit("ioctl", path, sys.lend(fd), request, argument)!;
    this.isDescriptorInUse = true;
    return this.runJob(operation, job);
  }

  private *runJob<T>(operation: string, job: Future<T>): Steps<T> {
    let outcome!: Result<T>;
    this.track(job, (result) => {
      outcome = result;
      const { sys, fd } = this.file;
      if (this.isDescriptorInUse) this.isClosed ? sys.close(fd) : sys.adopt(fd);
      this.isDescriptorInUse = false;
    });
    yield this.idle();
    if (outcome.ok) return outcome.value;
    const cause = outcome.error as Error;
    // Deno and Node both name the flag that they want, which is all that their refusals share.
    const kind = cause.message.includes("--allow-") ? "permission" : "io";
    const reason = /cannot find module|module not found/i.test(cause.message)
      ? `the module of the thread for its transfers is missing. ${BUNDLING}`
      : `the thread for its transfers failed. ${cause.message}`;
    throw new DeviceError({ kind, operation, path: this.path, reason, cause });
  }

  /** Runs `work` to its end in the background, and keeps the bus busy until then. */
  private track<T>(work: Future<T>, onEnd: (outcome: Result<T>) => void): void {
    const poll = (): void => {
      if (!work.isPendable) return;
      try {
        const value = work.pend(cx);
        if (isPending(value)) return;
        onEnd({ ok: true, value });
      } catch (error) {
        onEnd({ ok: false, error });
      }
      if (--this.unfinished === 0) this.waiters.resolveAll();
    };
    const cx = new CallbackContext(this.path, () => runInBackground(poll));
    cx.fixedClock = systemClock;
    this.unfinished++;
    poll();
  }
}
