import { checkBytes } from "./codec.ts";

/** What each value of the low byte does to the sum, for the reflected polynomial 0xa001. */
const TABLE = Uint16Array.from({ length: 256 }, (_, sum) => {
  for (let bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xa001 : sum >> 1;
  return sum;
});

/**
 * The CRC of Modbus RTU, which goes on the wire low byte first. Over a frame that ends in its own
 * CRC, it is zero.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { crc16Modbus } from "@pendant/streams/framing";
 *
 * const request = Uint8Array.of(1, 3, 0, 0, 0, 1); // asks device 1 for one register
 * assert.equal(crc16Modbus(request), 0x0a84);
 * assert.equal(crc16Modbus(Uint8Array.of(...request, 0x84, 0x0a)), 0);
 * ```
 */
export function crc16Modbus(bytes: Uint8Array): number {
  const { length } = checkBytes(bytes, "The input of crc16Modbus");
  let sum = 0xffff;
  for (let at = 0; at < length; at++) sum = sum >> 8 ^ TABLE[(sum ^ bytes[at]) & 0xff];
  return sum;
}
