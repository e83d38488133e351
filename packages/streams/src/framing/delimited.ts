import { checkInteger } from "@pendant/futures";
import { checkPayload, type Codec, MAX_LENGTH, skip } from "./codec.ts";

/** A run of delimiters is skipped in silence up to this length, past which it must be consumed. */
const MAX_PADDING = 256;

/**
 * A framing in which one byte ends each frame, and never occurs inside one. Spare delimiters
 * between frames are skipped, though each 256 in a row are reported as corrupt.
 *
 * The framer holds up to twice its longest encoded frame before it gives up on one. If the reader's
 * own `maxLength` is less than that, the read throws `LimitError` first.
 */
export interface DelimitedCodec extends Codec {
  /** The same framing, for payloads of up to `maxLength` bytes and not 65,535. */
  withMaxLength(maxLength: number): DelimitedCodec;
}

/** How the delimiter is kept out of a payload. */
export interface Stuffing {
  readonly delimiter: number;
  /** The most bytes that a payload of this length can have between its delimiters. */
  longest(length: number): number;
  /** Gives the whole frame. */
  stuff(payload: Uint8Array): Uint8Array<ArrayBuffer>;
  /** Gives the payload of the bytes from `start` to `end`, or undefined if they break the rules. */
  unstuff(bytes: Uint8Array, start: number, end: number): Uint8Array<ArrayBuffer> | undefined;
}

export function delimited(stuffing: Stuffing, maxLength: number = MAX_LENGTH): DelimitedCodec {
  const { delimiter } = stuffing;
  const longest = stuffing.longest(checkInteger(maxLength, "maxLength", 1));

  function framer(bytes: Uint8Array, seen: number): ReturnType<Codec> {
    let start = 0;
    while (bytes[start] === delimiter) if (++start === MAX_PADDING) return skip("corrupt", start);
    const end = bytes.indexOf(delimiter, Math.max(start, seen));
    if (end < 0) {
      // What is left is still too long, so the end of this frame cannot pass for a whole one.
      const surplus = bytes.length - start - (longest + 1);
      return surplus > longest ? skip("oversized", start + surplus) : undefined;
    }
    const length = end + 1;
    if (end - start > longest) return skip("oversized", length);
    const value = stuffing.unstuff(bytes, start, end);
    if (value === undefined) return skip("corrupt", length);
    return value.length > maxLength ? skip("oversized", length) : { value, length };
  }

  return Object.assign(framer, {
    encode: (payload: Uint8Array) => stuffing.stuff(checkPayload(payload, maxLength)),
    withMaxLength: (maxLength: number) => delimited(stuffing, maxLength),
  });
}
