import { checkInteger, checkOptions, type Future } from "@pendant/futures";
import type { BytesLike } from "../arguments.ts";
import { opening } from "../lifetime.ts";
import { systemError } from "../errors.ts";
import {
  ALREADY_OPEN,
  type Controller,
  DEFAULT_MAX_TRANSFER,
  Device,
  OPERATION,
} from "../spi/device.ts";
import { type Segment, type Settings, toSettings, wordBytes } from "../spi/settings.ts";
import type { SpiDevice, SpiOptions } from "../spi/types.ts";
import type { Steps } from "../steps.ts";
import { ERRNO } from "../sys/errno.ts";
import { FaultyBus } from "./faulty-bus.ts";
import type { Connection } from "./pluggable.ts";
import { TimedBus } from "./timed-bus.ts";

/** How one segment is clocked. */
export interface SpiExchange extends Required<SpiOptions> {
  /** Which way the caller's data goes. */
  readonly kind: "write" | "read" | "transfer";
  /** The pause after it, in milliseconds. */
  readonly delay: number;
}

/** A model of an SPI chip. What it throws, the transaction throws. */
export interface SpiChip {
  /** Takes one segment's bytes, which are zeros for a read, and gives those it sends meanwhile. */
  exchange(bytes: Uint8Array, how: SpiExchange): BytesLike;
  /** Told that it is no longer selected. */
  stop?(): void;
}

/** What can go wrong with a simulated SPI transaction. */
export type SpiFault = "timeout" | "io";

/**
 * One chip select of an SPI bus, in memory. A chip sees a whole transaction at its start. Where it
 * answers with too few bytes, the rest read as 0xff. Segments are not padded, as the kernel pads
 * them.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedSpi } from "@pendant/hal/sim";
 *
 * const inverter = new SimulatedSpi({ exchange: (bytes) => bytes.map((byte) => ~byte) });
 * await using device = await inverter.open({ mode: 3 });
 * assert.deepEqual(await device.transfer([0x0f]), Uint8Array.of(0xf0));
 * ```
 */
export class SimulatedSpi extends FaultyBus<SpiFault> {
  private readonly chip: SpiChip;
  private readonly maxTransfer: number;
  private readonly opened = new WeakSet<Connection>();

  /** Wires up `chip`. `maxTransfer` is 4,096 by default, as the kernel's is. */
  constructor(chip: SpiChip, options: { readonly maxTransfer?: number } = {}) {
    super("simulated SPI device", { timeout: ERRNO.ETIMEDOUT, io: ERRNO.EIO });
    checkOptions(options, ["maxTransfer"], "SimulatedSpi");
    const { maxTransfer = DEFAULT_MAX_TRANSFER } = options;
    this.chip = chip;
    this.maxTransfer = checkInteger(maxTransfer, "maxTransfer", 1, 2 ** 31 - 1);
  }

  /** Opens it, as `openSpi` opens a real one. Cancel safety: a dropped open has no effect. */
  open(options?: SpiOptions): Future<SpiDevice> {
    const settings = toSettings(options);
    return opening(() => {
      const connection = this.connect();
      if (this.opened.has(connection)) {
        throw systemError(-ERRNO.EAGAIN, "open", this.path, ALREADY_OPEN);
      }
      this.opened.add(connection);
      const bus = new TimedBus(this.path);
      bus.onRelease = () => this.opened.delete(connection);
      const transact: Controller["transact"] = (segments) =>
        this.transact(bus, connection.isLive, settings, segments);
      return new Device(Object.assign(bus, { maxTransfer: this.maxTransfer, transact }), settings);
    });
  }

  private *transact(
    bus: TimedBus,
    isLive: boolean,
    { mode, lsbFirst, chipSelect = "active-low" }: Settings,
    segments: readonly Segment[],
  ): Steps<Uint8Array[] | number> {
    bus.checkOpen(OPERATION);
    const fault = isLive ? this.takeFault() : -ERRNO.ESHUTDOWN;
    if (fault !== undefined) return fault;
    const reads: Uint8Array[] = [];
    let ms = 0;
    for (const segment of segments) {
      const { send, receives, length, speed, bitsPerWord } = segment;
      const kind = send === undefined ? "read" : receives ? "transfer" : "write";
      const delay = segment.delayMicroseconds / 1000;
      const how = { kind, mode, lsbFirst, chipSelect, speed, bitsPerWord, delay } as const;
      const answer = this.chip.exchange(send ?? new Uint8Array(length), how);
      if (receives) reads.push(this.receive(answer, length));
      if (segment.deselect) this.chip.stop?.();
      ms += length / wordBytes(bitsPerWord) * bitsPerWord * 1000 / speed + delay;
    }
    this.chip.stop?.();
    yield bus.occupy(ms);
    return reads;
  }
}
