import { UsageError } from "@pendant/futures";
import type { Framer } from "../mod.ts";

/** The longest payload, unless a framer is told otherwise. */
export const MAX_LENGTH = 0xffff;

/**
 * What a framer gives for input that it has skipped. One long stretch of damage can give several.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 * import { BadFrame, cobs } from "@pendant/streams/framing";
 *
 * const frame = await Reader.from(Uint8Array.of(9, 9, 0)).readFrame(cobs);
 * assert(frame.status === "data" && frame.data instanceof BadFrame);
 * assert.equal(frame.data.reason, "corrupt");
 * assert.equal(frame.data.skipped, 3);
 * ```
 */
export class BadFrame {
  /** Whether the bytes broke the framing's rules, or held more than its `maxLength`. */
  readonly reason: "corrupt" | "oversized";
  /** How many bytes of the input were skipped. */
  readonly skipped: number;

  /** Describes some skipped input. */
  constructor(reason: "corrupt" | "oversized", skipped: number) {
    this.reason = reason;
    this.skipped = skipped;
  }
}

/** A framer that can also make frames. It has no state, so any number of readers can share it. */
export interface Codec extends Framer<Uint8Array<ArrayBuffer> | BadFrame> {
  /**
   * Gives the whole frame for a payload.
   * @throws {UsageError} if the framer would not give that payload back.
   */
  encode(payload: Uint8Array): Uint8Array<ArrayBuffer>;
}

/** A framer's answer for `length` bytes that are no good. */
export function skip(reason: BadFrame["reason"], length: number): ReturnType<Codec> {
  return { value: new BadFrame(reason, length), length };
}

export function checkBytes(bytes: Uint8Array, what: string): Uint8Array {
  if (bytes instanceof Uint8Array) return bytes;
  throw new UsageError(`${what} must be a Uint8Array. Use Uint8Array.from, or a TextEncoder.`);
}

export function checkPayload(payload: Uint8Array, maxLength: number): Uint8Array {
  if (checkBytes(payload, "A payload").length <= maxLength) return payload;
  throw new UsageError(
    `A payload of ${payload.length} bytes is over the framer's maxLength of ${maxLength}. Split it.`,
  );
}
