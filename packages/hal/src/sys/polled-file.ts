import type { Context, Future } from "@pendant/futures";
import type { DeviceError } from "../errors.ts";
import { Closing } from "../lifetime.ts";
import { Backoff } from "./backoff.ts";
import type { DeviceFile } from "./device-file.ts";
import { DriverQueue, type Request } from "./driver-queue.ts";
import type { Sys } from "./sys.ts";
import type { Readiness, Watch } from "./watch.ts";

/** Says when a call is worth another try. It holds one task. */
export type Wakeup = Pick<Readiness, "wait" | "wake" | "cancel">;

/** A non-blocking descriptor. It joins the reactor at its first wait, and is closed on a thread. */
export class PolledFile implements DeviceFile {
  readonly sys: Sys;
  readonly path: string;
  readonly fd: number;
  readonly readable: Wakeup = this.wakeup("readable");
  readonly writable: Wakeup = this.wakeup("writable");
  private watch: Watch | Record<"readable" | "writable", Backoff> | undefined = undefined;
  private closed: Request<void> | undefined = undefined;

  constructor({ sys, path, fd }: DeviceFile) {
    this.sys = sys;
    this.path = path;
    this.fd = fd;
  }

  /** Once it is, `fd` may be another file's. */
  get isClosed(): boolean {
    return this.closed !== undefined;
  }

  /** Wakes whoever waits. Many drivers take milliseconds over a close, and some take seconds. */
  close(): Future<void> {
    const { sys, path, fd, watch } = this;
    if (this.closed === undefined) {
      this.readable.wake();
      this.writable.wake();
      if (watch !== undefined && "close" in watch) watch.close();
      this.closed = new DriverQueue(path).run((function* () {
        yield sys.background().close(fd);
      })());
    }
    return new Closing(() => this.closed!.ended(`${path} to close`));
  }

  private wakeup(direction: "readable" | "writable"): Wakeup {
    return {
      wait: (cx: Context, reason: string) =>
        (this.watch ??= this.startWatching())[direction].wait(cx, reason),
      wake: () => this.watch?.[direction].wake(),
      cancel: () => this.watch?.[direction].cancel(),
    };
  }

  private startWatching(): NonNullable<PolledFile["watch"]> {
    try {
      return this.sys.watch(this.fd, this.path);
    } catch (error) {
      // That is how epoll refuses a driver with no `poll`, such as that of /dev/hwrng.
      if ((error as DeviceError).code !== "EPERM") throw error;
      return { readable: new Backoff(), writable: new Backoff() };
    }
  }
}
