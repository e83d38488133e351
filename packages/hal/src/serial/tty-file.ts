import process from "node:process";
import { check } from "../errors.ts";
import type { Steps } from "../steps.ts";
import { LOCK_UN } from "../sys/constants.ts";
import { type FileCall, finishedJob, type Job, makeCalls } from "../sys/file-calls.ts";
import type { Sys } from "../sys/sys.ts";
import { REQUEST } from "./abi.ts";
import { DriverQueue, type Exchange, type Request } from "../sys/driver-queue.ts";
import { type Driver, UART } from "./drivers.ts";
import type { SerialOptions } from "./options.ts";
import type { SerialSettings } from "./settings.ts";
import type { TtyOptions } from "./tty-options.ts";
import { OPEN_ERRORS, setLowLatency, setUp } from "./tty-setup.ts";

/** How long an exit waits for an interrupted call to return. */
const EXIT_WAIT_MS = 100;

/** How a port is opened, apart from its settings. */
export type OpenMode = TtyOptions & Pick<SerialOptions, "exclusive" | "lowLatency">;

/** The opens and closes of this thread that have not finished, by the real path of the port. */
const unfinished = new Map<string, Request<unknown>>();

/** The files that are being opened or closed, and how long each may hold up an exit. */
const dueAtExit = new Map<TtyFile, () => number>();

/** Otherwise Node waits for a thread that is in an open, and Linux 30 s for stalled output. */
function closeAtExit(): void {
  const closes = [...dueAtExit].map(([file, allowedMs]) =>
    [file, file.close(allowedMs())] as const
  );
  for (const [{ queue }, closed] of closes) {
    const since = performance.now();
    queue.block(closed, (now) => now > Math.max(since, queue.interruptAt) + EXIT_WAIT_MS);
  }
}

/** A tty's descriptor from its open to its close, neither of which blocks. */
export class TtyFile {
  readonly sys: Sys;
  readonly path: string;
  readonly queue: DriverQueue;
  readonly mode: OpenMode;
  /** These are filled in by `setUp`, as it gets that far. */
  fd = -1;
  driver: Driver = UART;
  hasExclusiveFlag = false;
  /** The rate that the driver reports, if it has a line. */
  actualBaudRate: number | undefined = undefined;
  private readonly realPath: string;
  /** A pseudo-terminal has no device to wait for, and so needs no thread. */
  private readonly isPty: boolean;
  /** What the close is to put back, once the flag has been changed. */
  private wasLowLatency: boolean | undefined = undefined;
  private readyThread: Disposable | undefined = undefined;
  private closed: Request<boolean> | undefined = undefined;

  /** Gives what `adopt` makes of the open port. If it fails or is dropped, the port is closed. */
  static *open<T>(
    sys: Sys,
    path: string,
    settings: SerialSettings,
    mode: OpenMode,
    adopt: (file: TtyFile) => Steps<T>,
  ): Steps<T> {
    const found = sys.realpath(path);
    if (typeof found === "number") check(found, "open", path, OPEN_ERRORS);
    const realPath = found as string;
    // An open that overtook a close would keep alive the output that the close is to discard, and
    // one that raced a dropped open could find the port busy.
    while (unfinished.has(realPath)) yield unfinished.get(realPath)!.ended(`its turn at ${path}`);
    const file = new TtyFile(sys, path, realPath, mode);
    let isAdopted = false;
    try {
      file.setDueAtExit(() => 0);
      yield file.runInTurn(file.setUp(settings)).wait(`${path} to open`);
      const adopted = yield* adopt(file);
      isAdopted = true;
      return adopted;
    } finally {
      if (isAdopted) file.setDueAtExit(undefined);
      else file.close(0);
    }
  }

  private constructor(sys: Sys, path: string, realPath: string, mode: OpenMode) {
    this.mode = mode;
    this.sys = sys;
    this.path = path;
    this.realPath = realPath;
    this.isPty = realPath.startsWith("/dev/pts/");
    this.queue = new DriverQueue(path);
  }

  /** Whether `TIOCMGET` cannot wait now. A USB driver holds a lock while it awaits its device. */
  get hasLinesAtHand(): boolean {
    return !this.driver.isRemote || this.driver.keepsLines && this.queue.isIdle;
  }

  /** For an exchange to yield: starts calls in which the driver may wait for its device. */
  call(...calls: FileCall[]): Job {
    const { sys, fd } = this;
    return this.isPty ? finishedJob(makeCalls(sys, fd, calls)) : sys.background().call(fd, calls);
  }

  /** Changes the flag until the close. Gives whether it is on now. */
  *setLowLatency(isOn: boolean): Exchange<boolean> {
    const { before, after } = yield* setLowLatency(this, isOn);
    if (before !== after) this.wasLowLatency ??= before;
    return after;
  }

  /** From now until the close, spares its calls the wait for a thread to start. */
  keepThreadReady(): void {
    if (this.closed === undefined) this.readyThread ??= this.sys.background().keepReady();
  }

  /** Has an exit of the process call `close`, with what `allowedMs` gives then; or not. */
  setDueAtExit(allowedMs: (() => number) | undefined): void {
    if (this.isPty) return;
    process.off("exit", closeAtExit);
    if (allowedMs === undefined) dueAtExit.delete(this);
    else dueAtExit.set(this, allowedMs);
    if (dueAtExit.size > 0) process.on("exit", closeAtExit);
  }

  /**
   * Closes it after the exchanges that are queued. The driver may wait `allowedMs` for output to
   * leave, and then discards it. Gives whether it finished in that time. A second call can only
   * shorten the time.
   */
  close(allowedMs: number): Request<boolean> {
    const { queue } = this;
    queue.interruptAt = Math.min(queue.interruptAt, performance.now() + allowedMs);
    if (this.closed !== undefined) return this.closed;
    if (!dueAtExit.has(this)) this.setDueAtExit(() => 0);
    this.closed = this.runInTurn(this.release());
    this.closed.onEnd(() => {
      this.setDueAtExit(undefined);
      this.readyThread?.[Symbol.dispose]();
    });
    return this.closed;
  }

  /** Has later opens of the port wait for `exchange`. */
  private runInTurn<T>(exchange: Exchange<T>): Request<T> {
    const { realPath } = this;
    const request = this.queue.run(exchange);
    unfinished.set(realPath, request);
    request.onEnd(() => unfinished.get(realPath) === request && unfinished.delete(realPath));
    return request;
  }

  private *setUp(settings: SerialSettings): Exchange<void> {
    try {
      yield* setUp(this, settings);
      // Deno holds its event loop while it makes a worker, so that is not left to a close or reopen.
      if ("Deno" in globalThis && !this.isPty) this.keepThreadReady();
      if (this.mode.lowLatency) yield* this.setLowLatency(true);
    } catch (error) {
      // So that nothing is open by the time that the caller hears of it.
      this.queue.interruptAt = 0;
      yield* this.release();
      throw error;
    }
  }

  private *release(): Exchange<boolean> {
    const { sys, fd, queue } = this;
    if (fd < 0) return true;
    try {
      if (this.wasLowLatency !== undefined) yield* setLowLatency(this, this.wasLowLatency);
    } finally {
      this.fd = -1;
      // A child that is being spawned may share the descriptor for a moment, and with it the locks.
      if (this.hasExclusiveFlag) sys.ioctl(fd, REQUEST.TIOCNXCL, 0);
      sys.flock(fd, LOCK_UN);
      if (this.isPty) sys.close(fd);
      else yield sys.background().close(fd);
    }
    return !queue.hasInterrupted;
  }
}
