import type { Buffer } from "node:buffer";
import { EventEmitter } from "node:events";
import { type Future, map, Notification, ready, runInBackground } from "@pendant/futures";
import { DeviceError, type SerialPort } from "@pendant/hal";
import type { BindingPortInterface, UpdateOptions } from "./interface.ts";
import { checkBuffer, checkObject, checkRange } from "./arguments.ts";
import { BindingsError, callError, markAsFailedWrite } from "./errors.ts";
import { discardUnsentAtExit } from "./exit.ts";
import { JobQueue } from "./job-queue.ts";
import { wholeRate } from "./options.ts";
import { inLaterTurn, noteClose } from "./timing.ts";
import type { LinuxOpenOptions, LinuxPortStatus, LinuxSetOptions } from "./types.ts";

/** How long a close waits for the calls of `set` and `update` that came before it. */
const SETTINGS_WAIT_MS = 2000;
/** More than a port gives at once, and less than a reader's limit. */
const MAX_READ = 1024 * 1024;

/**
 * An open port of a binding, which `serialport` keeps as `port.port`. Every method rejects with
 * "Port is not open" after `close`. An error that is worded as the native binding's has a
 * `DeviceError`, which names the remedy, as its `cause`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Buffer } from "node:buffer";
 * import { openPty } from "@pendant/hal";
 * import { LinuxBinding, type LinuxPortBinding } from "@pendant/serialport";
 *
 * await using device = await openPty();
 * const port: LinuxPortBinding = await LinuxBinding.open({ path: device.path, baudRate: 9600 });
 * await port.write(Buffer.from("AT\r"));
 * const line = await device.readLine();
 * assert.equal(line.status === "data" && line.data, "AT");
 * await port.close();
 * ```
 */
export class LinuxPortBinding implements BindingPortInterface {
  /** The options of the open, with the defaults filled in. */
  readonly openOptions: Required<LinuxOpenOptions>;
  /** Takes the listeners that programs add to the native binding's poller. It emits nothing. */
  readonly poller: EventEmitter = new EventEmitter();
  /** The file descriptor, which Deno's `fs` cannot use. Null on the network, and after `close`. */
  fd: number | null;
  // Truly private, since programs print and serialise their ports.
  readonly #port: SerialPort;
  readonly #reads = new JobQueue("a serialport read");
  /** Writes, and the drains and updates that they must wait for. */
  readonly #writes = new JobQueue("a serialport write", markAsFailedWrite);
  readonly #controls = new JobQueue("a serialport setting");
  #isLowLatency = false;
  #lastWrite: Promise<void> | undefined = undefined;
  #closing: Promise<void> | undefined = undefined;

  /** Takes over a port. @internal */
  constructor(port: SerialPort, openOptions: Required<LinuxOpenOptions>) {
    this.#port = port;
    this.openOptions = openOptions;
    this.fd = port.fd ?? null;
    discardUnsentAtExit(port);
  }

  /** Whether `close` has not been called. An unplug does not change it. */
  get isOpen(): boolean {
    return this.#closing === undefined;
  }

  /** Waits for at least one byte, and takes up to `length`. A close rejects it as `canceled`. */
  read(
    buffer: Buffer,
    offset: number,
    length: number,
  ): Promise<{ buffer: Buffer; bytesRead: number }> {
    try {
      checkRange(buffer, offset, length);
      this.#checkOpen();
    } catch (error) {
      return Promise.reject(error);
    }
    return this.#reads.run(() =>
      map(this.#readSome(Math.min(length, MAX_READ)), (result) => {
        // A port never finishes, and this read has no timeout.
        const { data } = result as { data: Uint8Array };
        buffer.set(data, offset);
        return { buffer, bytesRead: data.length };
      })
    );
  }

  /** Waits until the driver has all of `buffer`. A close before that rejects it as `canceled`. */
  write(buffer: Buffer): Promise<void> {
    try {
      checkBuffer(buffer);
      this.#checkOpen();
    } catch (error) {
      return Promise.reject(error);
    }
    return this.#lastWrite = this.#writes.run(() => {
      // The port holds nothing between two jobs, so it has room.
      this.#port.tryWrite(buffer);
      return this.#port.flushToDriver();
    });
  }

  /** Waits for the write in progress, and then until everything has left on the wire. */
  async drain(): Promise<void> {
    this.#checkOpen();
    // `serialport` hears of that write first, and so sends what it has queued ahead of the flush.
    await this.#lastWrite;
    try {
      if (this.isOpen) await this.#writes.run(() => this.#port.flush());
    } catch (error) {
      if (!(error instanceof BindingsError)) throw callError(error, "drain");
    }
    // A close takes over the draining.
    await this.#closing;
  }

  /** Discards what has arrived and is unread, and what was written and has not left. */
  async flush(): Promise<void> {
    this.#checkOpen();
    // At the call, so that it spares what is written next.
    try {
      this.#port.discardOutput();
      this.#port.discardInput();
    } catch (error) {
      throw callError(error, "flush");
    }
    await new Promise<void>(runInBackground);
  }

  /**
   * Changes the rate after the earlier writes have left, and before any later one. A local port
   * discards its unread input.
   */
  async update(options: UpdateOptions): Promise<void> {
    checkObject(options);
    const { baudRate } = options;
    if (typeof baudRate !== "number") throw new TypeError('"options.baudRate" is not a number');
    this.#checkOpen();
    const updating = this.#control("update", () => {
      const change = this.#port.configure({ baudRate: wholeRate(baudRate) });
      if (this.#port.fd !== undefined) this.#port.discardInput();
      return change;
    });
    this.#holdWritesForControls();
    await updating;
  }

  /** Sets the break, DTR, RTS and low latency, all at each call. CTS and DSR are inputs. */
  async set(options: LinuxSetOptions): Promise<void> {
    checkObject(options);
    const port = this.#port;
    const { brk, dtr, rts, lowLatency } = options;
    await Promise.all([
      this.#control("set", () => port.setBreak(Boolean(brk))),
      this.#control("set", () => {
        port.setSignals({ dtr: Boolean(dtr), rts: Boolean(rts) });
        return port.flushSignals();
      }),
      this.#control("set", () => this.#setLowLatency(Boolean(lowLatency))),
    ]);
  }

  /** Reads the modem lines that the device drives. */
  async get(): Promise<LinuxPortStatus> {
    const { cts, dsr, dcd } = await this.#control("get", () => this.#port.readSignals());
    return { cts, dsr, dcd, lowLatency: this.#isLowLatency };
  }

  /** Gives the rate that the driver reports. */
  async getBaudRate(): Promise<{ baudRate: number }> {
    // The rate is known already, but only asking the driver something shows an unplug.
    await this.#control("get baud rate", () => this.#port.flush({ timeout: 0 }));
    return { baudRate: this.#port.actualBaudRate };
  }

  /** Cancels a waiting read or write, sends what the driver has, and frees the port. */
  async close(): Promise<void> {
    this.#checkOpen();
    const canceled = new BindingsError("Canceled", { canceled: true });
    this.#reads.cancel(canceled);
    this.fd = null;
    this.#closing = inLaterTurn(this.#finishClosing(canceled));
    noteClose(this.openOptions.path, this.#closing);
    await this.#closing;
  }

  async #finishClosing(canceled: BindingsError): Promise<void> {
    // Settings that were asked for come first, but an `update` may be waiting on a stalled line.
    const limit = setTimeout(() => this.#controls.cancel(canceled), SETTINGS_WAIT_MS);
    await this.#controls.run(() => ready()).catch(() => {});
    clearTimeout(limit);
    this.#writes.cancel(canceled);
    this.#port.discardUnsent();
    try {
      await this.#controls.run(() => this.#port.close());
    } catch (error) {
      // As with the kernel's close, a device that is gone or takes no more is no reason to fail.
      if (!(error instanceof DeviceError)) throw error;
    }
  }

  /** Has later writes wait for the settings so far. Only a close fails these jobs. */
  #holdWritesForControls(): void {
    const done = new Notification();
    const waiting = done.wait();
    this.#controls.run(() => ready(done.notify())).catch(() => {});
    this.#writes.run(() => waiting).catch(() => {});
  }

  /** As the kernel does, it waits for `vmin` bytes only if there are none. */
  #readSome(maxLength: number): Future<object> {
    const port = this.#port;
    // The kernel keeps one byte of each.
    const vmin = this.openOptions.vmin & 0xff;
    const vtime = this.openOptions.vtime & 0xff;
    if (vmin <= 1 || vtime > 0 || port.tryPeek().status === "data") {
      return port.read({ maxLength });
    }
    return map(port.peek(vmin), () => port.tryRead({ maxLength }));
  }

  /** Most calls of `set` leave it off, and need not wait for the driver to say so. */
  #setLowLatency(isOn: boolean): Future<unknown> {
    if (isOn === this.#isLowLatency) return ready();
    return map(this.#port.setLowLatency(isOn), (result) => this.#isLowLatency = result);
  }

  async #control<T>(action: string, start: () => Future<T>): Promise<T> {
    this.#checkOpen();
    try {
      return await this.#controls.run(start);
    } catch (error) {
      throw callError(error, action);
    }
  }

  #checkOpen(): void {
    if (!this.isOpen) throw new Error("Port is not open");
  }
}

/**
 * The type of a port of `DarwinBinding`, for programs that name it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openPty } from "@pendant/hal";
 * import { DarwinBinding, type DarwinPortBinding } from "@pendant/serialport";
 *
 * await using device = await openPty();
 * const port: DarwinPortBinding = await DarwinBinding.open({ path: device.path, baudRate: 9600 });
 * assert.equal(port.openOptions.dataBits, 8);
 * await port.close();
 * ```
 */
export class DarwinPortBinding extends LinuxPortBinding {}

/**
 * The type of a port of `WindowsBinding`, for programs that name it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openPty } from "@pendant/hal";
 * import { WindowsBinding, type WindowsPortBinding } from "@pendant/serialport";
 *
 * await using device = await openPty();
 * const port: WindowsPortBinding = await WindowsBinding.open({ path: device.path, baudRate: 9600 });
 * assert.equal(port.openOptions.dataBits, 8);
 * await port.close();
 * ```
 */
export class WindowsPortBinding extends LinuxPortBinding {}
