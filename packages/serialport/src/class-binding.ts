import type { Buffer } from "node:buffer";
import type { EventEmitter } from "node:events";
import { checkObject } from "./arguments.ts";
import { autoDetect } from "./binding.ts";
import type { PortInfo, PortStatus, UpdateOptions } from "./interface.ts";
import type { LinuxPortBinding } from "./port.ts";
import type { LinuxBindingInterface, LinuxOpenOptions, LinuxSetOptions } from "./types.ts";

/**
 * The binding as `serialport` 8 and 9 take it, in place of `@serialport/bindings`: a class whose
 * instance opens and closes one port at a time. Its calls are those of `LinuxPortBinding`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Buffer } from "node:buffer";
 * import { openPty } from "@pendant/hal";
 * import Binding from "@pendant/serialport";
 *
 * await using device = await openPty();
 * const binding = new Binding();
 * await binding.open(device.path, { baudRate: 9600 });
 * await binding.write(Buffer.from("AT\r"));
 * const line = await device.readLine();
 * assert.equal(line.status === "data" && line.data, "AT");
 * await binding.close();
 * ```
 */
export class ClassBinding {
  /** What every open takes besides its own options, such as `vmin`. */
  readonly bindingOptions: Partial<LinuxOpenOptions>;
  #port: LinuxPortBinding | undefined = undefined;

  /** Lists the ports. Each also has its path as `comName`, which is not enumerable. */
  static async list(): Promise<PortInfo[]> {
    const ports = await autoDetect().list();
    return ports.map((port) => Object.defineProperty(port, "comName", { value: port.path }));
  }

  /** Makes one that is not open. */
  constructor(options: { bindingOptions?: Partial<LinuxOpenOptions> } = {}) {
    checkObject(options);
    this.bindingOptions = { vmin: 1, vtime: 0, ...options.bindingOptions };
  }

  /** Whether an open has ended, and `close` has not been called since. */
  get isOpen(): boolean {
    return this.#port?.isOpen ?? false;
  }

  /** The file descriptor, or null. */
  get fd(): number | null {
    return this.#port?.fd ?? null;
  }

  /** The port's poller, while it is open. */
  get poller(): EventEmitter | null {
    return this.isOpen ? this.#opened.poller : null;
  }

  /** The options of the open, while it is open. */
  get openOptions(): LinuxOpenOptions | null {
    return this.isOpen ? this.#opened.openOptions : null;
  }

  /** Opens the port at `path`. */
  async open(path: string, options: Omit<LinuxOpenOptions, "path">): Promise<void> {
    if (!path) throw new TypeError('"path" is not a valid port');
    checkObject(options);
    if (this.isOpen) throw new Error("Already open");
    const binding = autoDetect() as LinuxBindingInterface;
    this.#port = await binding.open({ ...this.bindingOptions, ...options, path });
  }

  /** Closes it. It can then be opened again. */
  async close(): Promise<void> {
    await this.#opened.close();
  }

  /** Waits for at least one byte, and takes up to `length`. */
  async read(
    buffer: Buffer,
    offset: number,
    length: number,
  ): Promise<{ buffer: Buffer; bytesRead: number }> {
    return await this.#opened.read(buffer, offset, length);
  }

  /** Waits until the driver has all of `buffer`. */
  write(buffer: Buffer): Promise<void> {
    // The port's own promise, so that the stream hears of a write before a drain does.
    return this.#port?.write(buffer) ?? Promise.reject(notOpen());
  }

  /** Changes the rate. */
  async update(options: UpdateOptions): Promise<void> {
    await this.#opened.update(options);
  }

  /** Sets the break, DTR, RTS and low latency. */
  async set(options: LinuxSetOptions): Promise<void> {
    await this.#opened.set(options);
  }

  /** Reads the modem lines that the device drives. */
  async get(): Promise<PortStatus> {
    return await this.#opened.get();
  }

  /** Gives the rate that the driver reports. */
  async getBaudRate(): Promise<{ baudRate: number }> {
    return await this.#opened.getBaudRate();
  }

  /** Waits until everything has left on the wire. */
  async drain(): Promise<void> {
    await this.#opened.drain();
  }

  /** Discards what is unread, and what is unsent. */
  async flush(): Promise<void> {
    await this.#opened.flush();
  }

  /** The latest port. Once that is closed, it refuses calls by itself. */
  get #opened(): LinuxPortBinding {
    if (this.#port === undefined) throw notOpen();
    return this.#port;
  }
}

function notOpen(): Error {
  return new Error("Port is not open");
}
