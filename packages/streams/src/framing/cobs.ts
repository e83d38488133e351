// A frame is a row of blocks. Each starts with its own length, and stands for its other bytes and
// then a zero. A full block has no zero after it, and nor has the last.
import { delimited, type DelimitedCodec } from "./delimited.ts";

const FULL = 0xff;

function longest(length: number): number {
  return length + Math.floor(length / (FULL - 1)) + 1;
}

function stuff(payload: Uint8Array): Uint8Array<ArrayBuffer> {
  const frame = new Uint8Array(longest(payload.length) + 1);
  let [block, end] = [0, 1];
  for (const byte of payload) {
    if (end - block === FULL) {
      frame[block] = FULL;
      block = end++;
    }
    if (byte === 0) {
      frame[block] = end - block;
      block = end++;
    } else frame[end++] = byte;
  }
  frame[block] = end - block;
  return frame.slice(0, end + 1);
}

function unstuff(
  bytes: Uint8Array,
  start: number,
  end: number,
): Uint8Array<ArrayBuffer> | undefined {
  let length = end - start - 1;
  for (let block = start; block < end; block += bytes[block]) {
    if (block + bytes[block] > end) return undefined;
    if (bytes[block] === FULL && block + FULL < end) length--;
  }
  const payload = new Uint8Array(length);
  for (let block = start, to = 0; block < end; block += bytes[block]) {
    const size = bytes[block];
    for (let index = 1; index < size; index++) payload[to++] = bytes[block + index];
    if (size !== FULL) to++;
  }
  return payload;
}

/**
 * Consistent Overhead Byte Stuffing, with a zero after each frame. Further zeros between frames are
 * skipped. It adds one byte in 254, and has no checksum of its own.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 * import { cobs } from "@pendant/streams/framing";
 *
 * const data = Uint8Array.of(17, 0, 34);
 * const wire = cobs.encode(data);
 * assert.deepEqual([...wire], [2, 17, 2, 34, 0]);
 * assert.deepEqual(await Reader.from(wire).readFrame(cobs), { status: "data", data });
 * ```
 */
export const cobs: DelimitedCodec = delimited({ delimiter: 0, longest, stuff, unstuff });
