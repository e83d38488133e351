import { checkDelay, checkInteger, checkOptions, type Future, UsageError } from "@pendant/futures";
import { type BytesLike, checkFlag, hex } from "../arguments.ts";
import { opening } from "../lifetime.ts";
import { I2C_FUNC_10BIT_ADDR, I2C_FUNC_I2C } from "../i2c/abi.ts";
import { type Adapter, lengthOf, type Target, type Transaction } from "../i2c/adapter.ts";
import { Bus } from "../i2c/bus.ts";
import { checkAddress } from "../i2c/device.ts";
import type { I2cBus } from "../i2c/types.ts";
import type { Steps } from "../steps.ts";
import { ERRNO } from "../sys/errno.ts";
import { FaultyBus } from "./faulty-bus.ts";
import { TimedBus } from "./timed-bus.ts";

/** A model of an I2C chip. What it throws, the transaction throws. */
export interface I2cChip {
  /** Takes one written message, which is empty for a probe. False means no acknowledgement. */
  write(bytes: Uint8Array): void | false;
  /** Answers one read message. False means no acknowledgement. */
  read(length: number): BytesLike | false;
  /** Told that the transaction has ended. A repeated start does not end it. */
  stop?(): void;
}

/** How a chip sits on the bus. */
export interface AttachOptions {
  /** Whether its address has 10 bits. */
  readonly tenBit?: boolean;
  /** Whether a kernel driver has claimed it. */
  readonly claimed?: boolean;
  /** For how many milliseconds it stretches the clock in each transaction. */
  readonly stretch?: number;
}

/** The kind of adapter to simulate. */
export interface SimulatedI2cOptions {
  /** The clock, in hertz, which sets how long transactions take. 100,000 by default. */
  readonly speed?: number;
  /** Whether it can do only SMBus commands, as a PC's adapter can. */
  readonly smbusOnly?: boolean;
}

/** What can go wrong with a simulated I2C transaction. */
export type I2cFault = "no-acknowledge" | "timeout" | "arbitration";

const FAULTS = {
  "no-acknowledge": ERRNO.ENXIO,
  "timeout": ERRNO.ETIMEDOUT,
  "arbitration": ERRNO.EAGAIN,
};

/** Eight bits and an acknowledgement. */
const CLOCKS_PER_BYTE = 9;

/**
 * An I2C bus in memory. A chip sees a whole transaction at its start. Where it answers with too few
 * bytes, the rest read as 0xff.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { RegisterChip, SimulatedI2c } from "@pendant/hal/sim";
 *
 * const i2c = new SimulatedI2c();
 * i2c.attach(0x48, new RegisterChip()).registers.set([0x15, 0x80]);
 * await using bus = await i2c.open();
 * assert.equal(await bus.device(0x48).readWord(0, "big"), 0x1580);
 * ```
 */
export class SimulatedI2c extends FaultyBus<I2cFault> {
  private readonly chips = new Map<number, Required<AttachOptions> & { chip: I2cChip }>();
  private readonly speed: number;
  private readonly functions: number;

  /** Makes a bus with no chips on it. */
  constructor(options: SimulatedI2cOptions = {}) {
    super("simulated I2C bus", FAULTS);
    checkOptions(options, ["speed", "smbusOnly"], "SimulatedI2c");
    this.speed = checkInteger(options.speed ?? 100_000, "speed, in hertz,", 1, 2 ** 32 - 1);
    const isSmbusOnly = checkFlag(options.smbusOnly, "smbusOnly");
    this.functions = isSmbusOnly ? ~(I2C_FUNC_I2C | I2C_FUNC_10BIT_ADDR) : ~0;
  }

  /**
   * Puts `chip` at `address`, and gives it back.
   * @throws {UsageError} if another chip is there.
   */
  attach<Chip extends I2cChip>(address: number, chip: Chip, options: AttachOptions = {}): Chip {
    checkOptions(options, ["tenBit", "claimed", "stretch"], "attach");
    const tenBit = checkFlag(options.tenBit, "tenBit");
    const claimed = checkFlag(options.claimed, "claimed");
    const stretch = checkDelay(options.stretch ?? 0, "stretch", 0);
    const key = keyOf({ address: checkAddress(address, tenBit), tenBit });
    if (this.chips.has(key)) throw new UsageError(`A chip is at ${hex(address)}. Detach it first.`);
    this.chips.set(key, { chip, tenBit, claimed, stretch });
    return chip;
  }

  /** Takes `chip` off the bus, so that nothing answers at its address. */
  detach(chip: I2cChip): void {
    for (const [key, attached] of this.chips) if (attached.chip === chip) this.chips.delete(key);
  }

  /** Opens it, as `openI2c` opens a real one. Cancel safety: a dropped open has no effect. */
  open(): Future<I2cBus> {
    return opening(() => {
      const connection = this.connect();
      const bus = new TimedBus(this.path);
      const transact: Adapter["transact"] = (what) => this.transact(bus, connection.isLive, what);
      return new Bus(Object.assign(bus, { functions: this.functions, transact }));
    });
  }

  private *transact(
    bus: TimedBus,
    isLive: boolean,
    { operation, target, messages }: Transaction,
  ): Steps<Uint8Array[] | number | "claimed"> {
    bus.checkOpen(operation);
    const attached = this.chips.get(keyOf(target));
    if (attached?.claimed && !target.force) return "claimed";
    if (!isLive) return -ERRNO.ENODEV;
    const reads = this.takeFault() ?? (attached && this.exchange(attached.chip, messages)) ??
      -ERRNO.ENXIO;
    const hasFailed = typeof reads === "number";
    const bytes = hasFailed ? 1 : messages.reduce((sum: number, m) => sum + 1 + lengthOf(m), 0);
    yield bus.occupy(
      bytes * CLOCKS_PER_BYTE * 1000 / this.speed + (hasFailed ? 0 : attached!.stretch),
    );
    return reads;
  }

  private exchange(chip: I2cChip, messages: Transaction["messages"]): Uint8Array[] | undefined {
    const reads: Uint8Array[] = [];
    const isAcknowledged = messages.every((message) => {
      if (typeof message !== "number") return chip.write(message) !== false;
      const answer = chip.read(message);
      return answer !== false && reads.push(this.receive(answer, message));
    });
    chip.stop?.();
    return isAcknowledged ? reads : undefined;
  }
}

/** A 10-bit address is a different one from the 7-bit address of the same number. */
function keyOf({ address, tenBit }: Omit<Target, "force">): number {
  return tenBit ? 0x400 + address : address;
}
