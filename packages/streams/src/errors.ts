/**
 * A stream was used after it was closed, was cut short, or could not deliver what it accepted.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { pipe, StreamError } from "@pendant/streams";
 *
 * const { reader, writer } = pipe();
 * writer.abort();
 * await assert.rejects(async () => await reader.read(), StreamError);
 * ```
 */
export class StreamError extends Error {
  override name = "StreamError";
}

/**
 * A read or a write is too long for its `maxLength`. Nothing was consumed or written.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { LimitError, Reader } from "@pendant/streams";
 *
 * const reader = Reader.from("a long reply");
 * await assert.rejects(async () => await reader.readAllText({ maxLength: 4 }), LimitError);
 * assert.deepEqual(await reader.readAllText(), { status: "data", data: "a long reply" });
 * ```
 */
export class LimitError extends StreamError {
  override name = "LimitError";
}

/**
 * A `fatal` reader met bytes that are not text in its `encoding`, or a write has a character that
 * the writer's `encoding` lacks. Nothing was consumed or written.
 *
 * Each line is decoded by itself, so noise spoils only its own line. A reader throws at that line
 * until a read of bytes has passed it.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { EncodingError, Reader } from "@pendant/streams";
 *
 * const reader = Reader.from([Uint8Array.of(0xff), "\nOK\n"], { fatal: true });
 * await assert.rejects(async () => await reader.readLine(), EncodingError);
 * await reader.readUntil(0x0a); // skips the bad line
 * assert.deepEqual(await reader.readLine(), { status: "data", data: "OK", fragment: false });
 * ```
 */
export class EncodingError extends Error {
  override name = "EncodingError";
}

/** The error of a read that has gathered `maxLength` bytes and still lacks `what`. */
export function overLimit(what: string, maxLength: number): LimitError {
  return new LimitError(
    `Found no ${what} within maxLength, ${maxLength} bytes. They are still in the reader: ` +
      "raise maxLength, take them with read(), or drop them with discardInput().",
  );
}
