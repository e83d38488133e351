import { checkChoice, checkOptions } from "@pendant/futures";
import type { BytesLike } from "../arguments.ts";
import type { I2cChip } from "./i2c.ts";

/**
 * The usual kind of I2C chip: a write starts with a register's number, and each byte written or
 * read moves on to the next register. Override `load` and `store` to give registers behaviour.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { RegisterChip, SimulatedI2c } from "@pendant/hal/sim";
 *
 * const i2c = new SimulatedI2c();
 * const chip = i2c.attach(0x76, new RegisterChip());
 * await using bus = await i2c.open();
 * await bus.device(0x76).writeRegister(0xf4, 0x27);
 * assert.equal(chip.registers[0xf4], 0x27);
 * ```
 */
export class RegisterChip implements I2cChip {
  /** The contents of every register. */
  readonly registers: Uint8Array;
  /** The register that the next byte belongs to. */
  protected pointer = 0;
  private readonly registerBytes: number;

  /** Makes 256 registers of zero, or 65,536 if their numbers take two bytes. */
  constructor(options: { readonly registerBytes?: 1 | 2 } = {}) {
    checkOptions(options, ["registerBytes"], "RegisterChip");
    this.registerBytes = checkChoice(options.registerBytes ?? 1, "registerBytes", [1, 2]);
    this.registers = new Uint8Array(0x100 ** this.registerBytes);
  }

  /** See `I2cChip`. */
  write(bytes: Uint8Array): void | false {
    bytes.forEach((byte, index) => {
      if (index >= this.registerBytes) this.store(this.advance(), byte);
      else this.pointer = (this.pointer << 8 | byte) % this.registers.length;
    });
  }

  /** See `I2cChip`. */
  read(length: number): BytesLike | false {
    return Array.from({ length }, () => this.load(this.advance()));
  }

  /** Gives a register's value as it is read. */
  protected load(register: number): number {
    return this.registers[register];
  }

  /** Takes a register's value as it is written. */
  protected store(register: number, value: number): void {
    this.registers[register] = value;
  }

  private advance(): number {
    const register = this.pointer;
    this.pointer = (register + 1) % this.registers.length;
    return register;
  }
}
