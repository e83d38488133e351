import { checkOptions } from "@pendant/futures";
import { type BytesLike, copyBytes, hex } from "../arguments.ts";
import type { I2cChip } from "./i2c.ts";
import type { SpiChip, SpiExchange } from "./spi.ts";

/** One transaction, as the chip must see it. */
export interface ScriptStep {
  /** Everything that the driver must write in it. Nothing by default. */
  readonly expect?: BytesLike;
  /** Everything that the driver must read in it. Nothing by default. */
  readonly reply?: BytesLike;
}

/**
 * An I2C or SPI chip that follows a script, and fails any transaction that strays from it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ScriptedChip, SimulatedSpi } from "@pendant/hal/sim";
 *
 * const chip = new ScriptedChip([{ expect: [0x05], reply: [0x02] }]);
 * await using flash = await new SimulatedSpi(chip).open();
 * assert.deepEqual(await flash.writeRead([0x05], 1), Uint8Array.of(0x02));
 * chip.assertDone();
 * ```
 */
export class ScriptedChip implements I2cChip, SpiChip {
  private readonly steps: { expect: Uint8Array; reply: Uint8Array }[];
  private position = 0;
  private written: Uint8Array[] = [];
  private readCount = 0;
  /** Kept for `assertDone`, since a driver may swallow it. */
  private failure: Error | undefined = undefined;

  /** Takes the transactions, in order. */
  constructor(steps: readonly ScriptStep[]) {
    this.steps = steps.map((step) => {
      checkOptions(step ?? null, ["expect", "reply"], "A step of a script");
      const { expect = [], reply = [] } = step;
      return { expect: copyBytes(expect), reply: copyBytes(reply) };
    });
  }

  /** Throws unless the whole script has been followed. */
  assertDone(): void {
    if (this.failure !== undefined) throw this.failure;
    if (this.position === this.steps.length) return;
    throw new Error(
      `Only ${this.position} of ${this.steps.length} scripted transactions happened.`,
    );
  }

  /** See `I2cChip`. */
  write(bytes: Uint8Array): void {
    this.written.push(bytes);
  }

  /** See `I2cChip`. */
  read(length: number): BytesLike {
    this.readCount += length;
    return this.steps[this.position]?.reply.subarray(this.readCount - length) ?? [];
  }

  /** See `SpiChip`. */
  exchange(bytes: Uint8Array, { kind }: SpiExchange): BytesLike {
    if (kind !== "read") this.write(bytes);
    return kind === "write" ? [] : this.read(bytes.length);
  }

  /** Compares the transaction with its step. */
  stop(): void {
    const step = this.steps[this.position++];
    const actual = describe(this.written.flatMap((bytes) => [...bytes]), this.readCount);
    const expected = step ? describe([...step.expect], step.reply.length) : "not happen";
    this.written = [];
    this.readCount = 0;
    if (actual === expected) return;
    const error = new Error(`Transaction ${this.position} should ${expected}, but did ${actual}.`);
    this.failure ??= error;
    throw error;
  }
}

function describe(written: number[], readCount: number): string {
  return `write [${written.map(hex).join(", ")}] and read ${readCount}`;
}
