import { checkChoice, checkInteger, checkOptions, UsageError } from "@pendant/futures";
import { type BadFrame, checkBytes, checkPayload, type Codec, MAX_LENGTH, skip } from "./codec.ts";

/** The parts of a frame. In order, they are the start, the length, the payload and the checksum. */
export interface LengthPrefixedOptions {
  /** The bytes that begin every frame. Only with them can a reader that has lost its place find it. */
  readonly start?: Uint8Array;
  /** The size of the length, which counts the payload alone. 2 by default. */
  readonly lengthBytes?: 1 | 2 | 3 | 4;
  /** The order of the length's bytes. `"big"` by default. */
  readonly byteOrder?: "big" | "little";
  /** The longest payload. By default 65,535 bytes, or as much as the length can state if that is less. */
  readonly maxLength?: number;
  /** Gives 16 bits over the length and the payload, as `crc16Modbus` does. They go low byte first. */
  readonly checksum?: (bytes: Uint8Array) => number;
}

const KEYS = ["start", "lengthBytes", "byteOrder", "maxLength", "checksum"] as const;

/**
 * Makes a framer for frames that state their length. After a bad frame it goes on at the next
 * `start`, or if there is none, where the bad frame's length says that it ends. The next `start`
 * may be one inside the bad frame.
 * @throws {UsageError} if an option is unknown or out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Reader } from "@pendant/streams";
 * import { lengthPrefixed } from "@pendant/streams/framing";
 *
 * const packets = lengthPrefixed({ start: Uint8Array.of(0xaa), lengthBytes: 1 });
 * const data = Uint8Array.of(7, 8);
 * const wire = packets.encode(data);
 * assert.deepEqual([...wire], [0xaa, 2, 7, 8]);
 * assert.deepEqual(await Reader.from(wire).readFrame(packets), { status: "data", data });
 * ```
 */
export function lengthPrefixed(options: LengthPrefixedOptions = {}): Codec {
  checkOptions(options, KEYS, "lengthPrefixed");
  const { lengthBytes = 2, byteOrder = "big", checksum } = options;
  const start = Uint8Array.from(checkBytes(options.start ?? new Uint8Array(), "start"));
  const most = 256 ** checkChoice(lengthBytes, "lengthBytes", [1, 2, 3, 4]) - 1;
  const isBig = checkChoice(byteOrder, "byteOrder", ["big", "little"]) === "big";
  const { maxLength = Math.min(most, MAX_LENGTH) } = options;
  checkInteger(maxLength, "maxLength", 0, most);
  if (checksum !== undefined && typeof checksum !== "function") {
    throw new UsageError("checksum must be a function of the bytes, such as crc16Modbus.");
  }
  const head = start.length + lengthBytes;
  const tail = checksum === undefined ? 0 : 2;

  /** Where the length has its byte of weight `256 ** power`. */
  const placeOf = (power: number): number => isBig ? head - 1 - power : start.length + power;

  /** Whether the bytes from `at` agree with `start`, as far as they go. */
  function mayStart(bytes: Uint8Array, at: number): boolean {
    const count = Math.min(start.length, bytes.length - at);
    for (let index = 0; index < count; index++) {
      if (bytes[at + index] !== start[index]) return false;
    }
    return true;
  }

  function resume(reason: BadFrame["reason"], bytes: Uint8Array, length = 0): ReturnType<Codec> {
    if (start.length === 0) return bytes.length < length ? undefined : skip(reason, length);
    let next = 1;
    while (!mayStart(bytes, next)) next++;
    return skip(reason, next);
  }

  function framer(bytes: Uint8Array): ReturnType<Codec> {
    if (!mayStart(bytes, 0)) return resume("corrupt", bytes);
    if (bytes.length < head) return undefined;
    let size = 0;
    for (let power = lengthBytes - 1; power >= 0; power--) {
      size = size * 256 + bytes[placeOf(power)];
    }
    const end = head + size;
    const length = end + tail;
    if (size > maxLength) return resume("oversized", bytes, length);
    if (bytes.length < length) return undefined;
    if (checksum !== undefined && sumOf(bytes, end) !== (bytes[end] | bytes[end + 1] << 8)) {
      return resume("corrupt", bytes, length);
    }
    return { value: bytes.slice(head, end), length };
  }

  function sumOf(frame: Uint8Array, end: number): number {
    return checksum!(frame.subarray(start.length, end)) & 0xffff;
  }

  function encode(payload: Uint8Array): Uint8Array<ArrayBuffer> {
    const { length } = checkPayload(payload, maxLength);
    const frame = new Uint8Array(head + length + tail);
    frame.set(start);
    for (let power = 0; power < lengthBytes; power++) frame[placeOf(power)] = length >>> 8 * power;
    frame.set(payload, head);
    if (checksum !== undefined) {
      const sum = sumOf(frame, head + length);
      frame.set([sum & 0xff, sum >> 8], head + length);
    }
    return frame;
  }

  return Object.assign(framer, { encode });
}
