/**
 * Framers for `readFrame`, each with an `encode`: COBS, SLIP and length-prefixed frames. A damaged
 * or oversized frame is given as a `BadFrame`, and reading goes on after it.
 * @module
 */
export { cobs } from "./cobs.ts";
export { BadFrame, type Codec } from "./codec.ts";
export { crc16Modbus } from "./crc.ts";
export type { DelimitedCodec } from "./delimited.ts";
export { lengthPrefixed, type LengthPrefixedOptions } from "./length-prefixed.ts";
export { slip } from "./slip.ts";
