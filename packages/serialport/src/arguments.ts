// The messages are those of @serialport/bindings-cpp, since programs match on them.
import { Buffer } from "node:buffer";

export function checkObject(options: unknown): void {
  if (typeof options === "object" && options !== null && !Array.isArray(options)) return;
  throw new TypeError('"options" is not an object');
}

export function checkBuffer(buffer: unknown): void {
  if (!Buffer.isBuffer(buffer)) throw new TypeError('"buffer" is not a Buffer');
}

/** Checks where a read is to put its bytes. */
export function checkRange(buffer: Buffer, offset: number, length: number): void {
  checkBuffer(buffer);
  checkNumber(offset, "offset");
  checkNumber(length, "length");
  if (offset + length > buffer.length) throw new Error("buffer is too small");
  if (Number.isInteger(offset) && Number.isInteger(length) && offset >= 0 && length >= 0) return;
  throw new RangeError(`"offset" and "length" must be whole numbers, not ${offset} and ${length}`);
}

function checkNumber(value: unknown, name: string): void {
  const isNaN = Number.isNaN(Number(value));
  if (typeof value === "number" && !isNaN) return;
  throw new TypeError(`"${name}" is not an integer got "${isNaN ? "NaN" : typeof value}"`);
}
