import { UsageError } from "@pendant/futures";
import { delimited, type DelimitedCodec } from "./delimited.ts";

const [END, ESC, ESC_END, ESC_ESC] = [0xc0, 0xdb, 0xdc, 0xdd];

function longest(length: number): number {
  return 2 * length;
}

function stuff(payload: Uint8Array): Uint8Array<ArrayBuffer> {
  if (payload.length === 0) {
    throw new UsageError(
      "SLIP cannot carry an empty payload. Send at least one byte, or use cobs.",
    );
  }
  const frame = new Uint8Array(longest(payload.length) + 2);
  let end = 0;
  frame[end++] = END;
  for (const byte of payload) {
    if (byte === END || byte === ESC) frame[end++] = ESC;
    frame[end++] = byte === END ? ESC_END : byte === ESC ? ESC_ESC : byte;
  }
  frame[end++] = END;
  return frame.slice(0, end);
}

function unstuff(
  bytes: Uint8Array,
  start: number,
  end: number,
): Uint8Array<ArrayBuffer> | undefined {
  let length = end - start;
  for (let at = start; at < end; at++) {
    if (bytes[at] !== ESC) continue;
    if (bytes[at + 1] !== ESC_END && bytes[at + 1] !== ESC_ESC) return undefined;
    length--;
  }
  const payload = new Uint8Array(length);
  for (let at = start, to = 0; at < end; at++) {
    payload[to++] = bytes[at] !== ESC ? bytes[at] : bytes[++at] === ESC_END ? END : ESC;
  }
  return payload;
}

/**
 * SLIP, the framing of RFC 1055. `encode` puts an END before the frame too, which parts it from any
 * noise. It has no checksum of its own. A payload cannot be empty.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 * import { slip } from "@pendant/streams/framing";
 *
 * const data = Uint8Array.of(1, 0xc0);
 * const wire = slip.encode(data);
 * assert.deepEqual([...wire], [0xc0, 1, 0xdb, 0xdc, 0xc0]);
 * assert.deepEqual(await Reader.from(wire).readFrame(slip), { status: "data", data });
 * ```
 */
export const slip: DelimitedCodec = delimited({ delimiter: END, longest, stuff, unstuff });
