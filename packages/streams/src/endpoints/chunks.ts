import { type Context, PENDING, type Poll, UsageError } from "@pendant/futures";
import { isPending } from "@pendant/futures/internal";
import type { Charset } from "../charset.ts";
import type { Source } from "../endpoint.ts";
import { CHUNK_SIZE, describe } from "../options.ts";

/** A piece of input. A string stands for its bytes in the reader's encoding. */
export type Chunk = string | ArrayBufferView | ArrayBuffer;

/** After this many empty chunks in a row, other tasks get a turn. */
const MAX_EMPTY_CHUNKS = 64;

export function isChunk(value: unknown): value is Chunk {
  return typeof value === "string" || ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

/** A source whose chunks are whatever other code chose to give: of any type, and any size. */
export abstract class ChunkSource implements Source {
  /** The encoding of string chunks, which its reader sets. */
  charset!: Charset;
  /** If so, a large chunk is not cut up, since the reader need not copy it. */
  readonly givesChunksAway: boolean = false;
  /** What is left of a chunk too large to hand over at once. */
  private rest: Uint8Array | undefined = undefined;
  /** The first half of a surrogate pair that ended a string chunk. */
  private half = "";

  /** Like `pollRead`, but it may give anything. */
  protected abstract pollChunk(cx: Context): Poll<unknown>;

  pollRead(cx: Context): Poll<Uint8Array | null> {
    if (this.rest !== undefined) return this.cut(this.rest);
    for (let tries = 0; tries < MAX_EMPTY_CHUNKS; tries++) {
      const chunk = this.pollChunk(cx);
      if (isPending(chunk)) return PENDING;
      if (typeof chunk === "symbol" && chunk === END) {
        return this.half === "" ? null : this.encode("");
      }
      const bytes = this.bytesOf(chunk);
      if (bytes.length > CHUNK_SIZE && !this.givesChunksAway) return this.cut(bytes);
      if (bytes.length > 0) return bytes;
    }
    cx.wake();
    return PENDING;
  }

  discardInput(): void {
    this.rest = undefined;
  }

  private cut(bytes: Uint8Array): Uint8Array {
    this.rest = bytes.length > CHUNK_SIZE ? bytes.subarray(CHUNK_SIZE) : undefined;
    return bytes.subarray(0, CHUNK_SIZE);
  }

  protected bytesOf(chunk: unknown): Uint8Array {
    if (chunk instanceof Uint8Array) return chunk;
    if (typeof chunk === "string") return chunk === "" ? new Uint8Array(0) : this.encode(chunk);
    if (chunk instanceof ArrayBuffer) return new Uint8Array(chunk);
    if (ArrayBuffer.isView(chunk)) {
      return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
    }
    throw new UsageError(`A reader needs chunks of bytes or strings, but got ${describe(chunk)}.`);
  }

  private encode(chunk: string): Uint8Array {
    const text = this.half + chunk;
    this.half = /[\ud800-\udbff]/.test(chunk.slice(-1)) ? chunk.slice(-1) : "";
    return this.charset.encode(text.slice(0, text.length - this.half.length));
  }
}

/** What `pollChunk` gives at the end, since `null` could be a mistaken chunk. */
export const END: unique symbol = Symbol("END");
