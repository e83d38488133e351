import * as abi from "./abi.ts";
import { lengthOf, type Message } from "./adapter.ts";

/** An SMBus command, as `I2C_SMBUS` takes it. */
export interface SmbusCommand {
  /** The kernel's name for the kind of command. */
  readonly size: number;
  readonly command: number;
  /** What follows the command byte: bytes to write, or how many to read. */
  readonly data: Message;
}

/** A kind of command, the lengths of data that it carries, and what an adapter needs for it. */
type Form = readonly [size: number, min: number, max: number, needs: number];

const BLOCK = abi.I2C_SMBUS_BLOCK_MAX;
const WRITES: Form[] = [
  [abi.I2C_SMBUS_BYTE, 0, 0, abi.I2C_FUNC_SMBUS_WRITE_BYTE],
  [abi.I2C_SMBUS_BYTE_DATA, 1, 1, abi.I2C_FUNC_SMBUS_WRITE_BYTE_DATA],
  [abi.I2C_SMBUS_WORD_DATA, 2, 2, abi.I2C_FUNC_SMBUS_WRITE_WORD_DATA],
  [abi.I2C_SMBUS_I2C_BLOCK_DATA, 1, BLOCK, abi.I2C_FUNC_SMBUS_WRITE_I2C_BLOCK],
];
const READS: Form[] = [
  [abi.I2C_SMBUS_BYTE_DATA, 1, 1, abi.I2C_FUNC_SMBUS_READ_BYTE_DATA],
  [abi.I2C_SMBUS_WORD_DATA, 2, 2, abi.I2C_FUNC_SMBUS_READ_WORD_DATA],
  [abi.I2C_SMBUS_I2C_BLOCK_DATA, 1, BLOCK, abi.I2C_FUNC_SMBUS_READ_I2C_BLOCK],
];
const QUICK: Form[] = [[abi.I2C_SMBUS_QUICK, 0, 0, abi.I2C_FUNC_SMBUS_QUICK]];
const RECEIVE: Form[] = [[abi.I2C_SMBUS_BYTE, 1, 1, abi.I2C_FUNC_SMBUS_READ_BYTE]];

/**
 * The command, among those that `functions` allows, that puts exactly `messages` on the wire. A
 * transaction is never split into several, since a chip could tell the difference.
 */
export function toSmbus(messages: readonly Message[], functions: number): SmbusCommand | undefined {
  const pick = (forms: Form[], command: number, data: Message): SmbusCommand | undefined => {
    const length = lengthOf(data);
    const form = forms.find(([, min, max, needs]) =>
      length >= min && length <= max && (functions & needs) !== 0
    );
    return form && { size: form[0], command, data };
  };
  const [first, second] = messages;
  if (messages.length === 1) {
    if (typeof first === "number") return pick(RECEIVE, 0, first);
    return first.length === 0 ? pick(QUICK, 0, first) : pick(WRITES, first[0], first.subarray(1));
  }
  const isRegisterRead = messages.length === 2 && typeof first !== "number" &&
    first.length === 1 && typeof second === "number";
  return isRegisterRead ? pick(READS, first[0], second) : undefined;
}
