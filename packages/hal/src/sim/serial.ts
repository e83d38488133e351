import {
  boxed,
  checkDelay,
  checkOptions,
  type Future,
  OPENED,
  openingStamp,
  sleep,
  UsageError,
} from "@pendant/futures";
import { Duplex } from "@pendant/streams";
import type { Task } from "@pendant/task";
import { show } from "../arguments.ts";
import { type SerialOptions, settingsOf } from "../serial/options.ts";
import { SerialPort } from "../serial/port.ts";
import { checkBaudRate, checkSignals } from "../serial/settings.ts";
import { INPUT_SIGNALS } from "../serial/signal-changes.ts";
import type { InputSignals, OutputSignals } from "../serial/uart.ts";
import { makeNoise } from "./noise.ts";
import { Pluggable } from "./pluggable.ts";
import { SerialLink } from "./serial-link.ts";

/** What kind of device is simulated. */
export interface SimulatedSerialOptions {
  /** The name in errors, and the port's `path`. "/dev/simulated" by default. */
  readonly path?: string;
  /** The device's speed: a port at another hears and sends garbage. By default, any will do. */
  readonly baudRate?: number;
}

/** What a scripted device says to each line: a table or a function. Undefined is silence. */
export type SerialScript =
  | Readonly<Record<string, string | Uint8Array>>
  | ((line: string) => string | Uint8Array | undefined);

/**
 * A serial device in memory. `open` gives an ordinary `SerialPort`, and the test plays the device.
 * Each byte takes as long as it would on a wire, on the clock of the task that opened the port.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedSerial } from "@pendant/hal/sim";
 *
 * using modem = new SimulatedSerial();
 * await using port = await modem.open({ baudRate: 9600 });
 * await modem.device.writeLine("RING");
 * assert.deepEqual(await port.readLine(), { status: "data", data: "RING", fragment: false });
 * ```
 */
export class SimulatedSerial extends Pluggable implements Disposable {
  /** @internal */
  readonly [OPENED]: number = openingStamp();
  /**
   * The device's end, which outlasts closes and unplugs. What it writes waits for the port to be
   * open, and is dropped while it is unplugged.
   */
  readonly device: Duplex;
  private readonly link: SerialLink;

  /**
   * Makes a device that is plugged in, with CTS and DSR asserted.
   * @throws {UsageError} if an option is unknown or out of range.
   */
  constructor(options: SimulatedSerialOptions = {}) {
    checkOptions(options, ["path", "baudRate"], "SimulatedSerial");
    const { path = "/dev/simulated", baudRate } = options;
    if (typeof path !== "string") throw new UsageError(`path must be a string, not ${show(path)}.`);
    if (baudRate !== undefined) checkBaudRate(baudRate);
    super(path);
    this.link = new SerialLink(path, baudRate, () => this.isPluggedIn);
    this.device = new Duplex(this.link.toDevice, this.link);
  }

  /** DTR and RTS, as the device sees them. */
  get signals(): OutputSignals {
    return this.link.outputs;
  }

  /** Whether the port is sending a break. */
  get isInBreak(): boolean {
    return this.link.isInBreak;
  }

  /**
   * Opens the port, as `openSerial` does. It can be open only once at a time.
   *
   * Cancel safety: a dropped open has opened nothing.
   * @throws {DeviceError} of kind "not-found" while it is unplugged, or "busy" while it is open.
   */
  open(options: SerialOptions): Future<SerialPort> {
    return boxed({
      pend: (cx) =>
        new SerialPort(this.link.open(settingsOf(options), this.connect(), cx.clock), options),
    });
  }

  /**
   * Plays the device until it is cancelled: reads each line, waits `delay` ms, and writes what
   * `script` gives for it, with nothing added. Run it with `s.background`.
   *
   * Cancel safety: a line that has been read and not yet answered gets no answer.
   * @throws {UsageError} at the call, if an option is unknown or out of range.
   */
  respond(script: SerialScript, options?: { readonly delay?: number }): Task<void> {
    checkOptions(options, ["delay"], "respond");
    return respond(this.device, script, checkDelay(options?.delay ?? 0, "delay", 0));
  }

  /** Drives the lines that are named. With hardware flow control, a low CTS stops the port. */
  setSignals(signals: Partial<InputSignals>): void {
    this.link.setInputs(checkSignals(signals, INPUT_SIGNALS));
  }

  /**
   * From now on, flips one bit in this share of the bytes in each direction. The same `seed` hits
   * the same bytes. Zero ends the noise.
   * @throws {UsageError} unless `rate` is from 0 to 1.
   */
  setNoise(rate: number, seed = 1): void {
    const noise = makeNoise(rate, seed);
    this.link.change(() => this.link.noise = noise);
  }

  /** Pulls the plug. Bytes that have arrived can still be read, and those on the wire are lost. */
  override unplug(): void {
    super.unplug();
    this.link.uart?.unplug();
    this.link.abortWrite();
  }

  /** Unplugs it and discards whatever the device has not sent. */
  [Symbol.dispose](): void {
    this.device.abort();
    this.unplug();
  }
}

function* respond(device: Duplex, script: SerialScript, delay: number): Task<void> {
  const table = typeof script === "function" ? undefined : new Map(Object.entries(script));
  for (let line; (line = yield* device.readLine()).status === "data";) {
    const reply = typeof script === "function" ? script(line.data) : table!.get(line.data);
    if (reply === undefined) continue;
    yield* sleep(delay);
    yield* device.write(reply);
  }
}
