import { MIB } from "./options.ts";

const EMPTY = new Uint8Array(0);
const NO_WORDS = new DataView(EMPTY.buffer);
const MIN_CAPACITY = 256;
/** Storage above this size is let go once it is mostly unused. */
const KEPT_CAPACITY = MIB;
/** Up to this many bytes, a loop is faster than a call into the engine. */
const SHORT = 16;
/** Below this many bytes, a copy is faster than a change of storage. */
const MIN_ADOPTED = 8192;

const encoder = new TextEncoder();

/** Contiguous first-in, first-out bytes. Those from `start` up to `end` are queued. */
export class ByteQueue {
  bytes: Uint8Array<ArrayBuffer> = EMPTY;
  start = 0;
  end = 0;
  /** While set, it gets a copy of all that is dropped. */
  dropped: Uint8Array[] | undefined = undefined;
  /** The same storage, for reading several bytes at once. */
  private words: DataView = NO_WORDS;
  /** `bytes.buffer`, cached because that getter is slow. */
  private buffer = EMPTY.buffer;
  /** Whether the storage came from `adopt`, and so is no larger than its bytes were. */
  private isAdopted = false;
  /** Storage whose queued bytes must stay where they are until the next `drop`. */
  private pinned: ArrayBuffer | undefined = undefined;
  /** The storage that was last left because it was pinned. The two then take turns. */
  private spare = EMPTY.buffer;

  get size(): number {
    return this.end - this.start;
  }

  /** Lends `length` bytes, `offset` bytes from the front, until the queue next changes. */
  view(length: number = this.size, offset = 0): Uint8Array<ArrayBuffer> {
    // Faster than `subarray`, which looks up a species constructor.
    return new Uint8Array(this.buffer, this.start + offset, length);
  }

  /** Like `view`. The first such view after a `drop` stays as it is until the next one. */
  pin(): Uint8Array<ArrayBuffer> {
    this.pinned ??= this.buffer;
    return this.view();
  }

  /**
   * The first offset from `from` whose byte, XORed with `mask`, is less than `bound`; or else `to`.
   * `bound` is at most 128.
   */
  seek(from: number, to: number, mask: number, bound: number): number {
    const { bytes, words, start } = this;
    const masks = Math.imul(mask, 0x01010101);
    const bounds = Math.imul(bound, 0x01010101);
    // Four at a time is three times as fast. Taking `bound` from a smaller byte borrows.
    const last = start + to;
    let at = start + from;
    for (; at + 4 <= last; at += 4) {
      const word = words.getInt32(at, true) ^ masks;
      if (((word - bounds | 0) & ~word & 0x80808080) !== 0) break;
    }
    while (at < last && (bytes[at] ^ mask) >= bound) at++;
    return at - start;
  }

  /** A copy of the first `length` bytes. */
  copy(length: number): Uint8Array<ArrayBuffer> {
    return this.bytes.slice(this.start, this.start + length);
  }

  /** Like `copy`, for bytes that are about to be dropped. Adopted storage is given away whole. */
  take(length: number): Uint8Array<ArrayBuffer> {
    const { bytes } = this;
    if (!this.isAdopted || length !== bytes.length || this.dropped) return this.copy(length);
    this.clear();
    return bytes;
  }

  /** `bytes`, or a copy if it is a view of this queue, which later input would overwrite. */
  unshared(bytes: Uint8Array): Uint8Array {
    // The offset rules out most copies, and asking a small one for its buffer is very slow.
    return bytes.byteOffset >= this.start && bytes.buffer === this.buffer ? bytes.slice() : bytes;
  }

  append(chunk: Uint8Array): void {
    const length = chunk.length;
    this.reserve(length);
    const { bytes, end } = this;
    if (length > SHORT) bytes.set(chunk, end);
    else for (let i = 0; i < length; i++) bytes[end + i] = chunk[i];
    this.end = end + length;
  }

  /** Like `append`, for a chunk that nobody else holds. A large one is not copied if it is alone. */
  adopt(chunk: Uint8Array): void {
    const { length } = chunk;
    if (length < MIN_ADOPTED || this.size > 0 || length !== chunk.buffer.byteLength) {
      return this.append(chunk);
    }
    this.use(chunk.buffer as ArrayBuffer);
    this.isAdopted = true;
    this.start = 0;
    this.end = length;
  }

  /** Appends `text` as UTF-8, in at most three bytes for each of its units. */
  appendText(text: string): void {
    const length = text.length;
    this.reserve(3 * length);
    const { bytes, end } = this;
    let ascii = 0;
    if (length <= 2 * SHORT) {
      for (let unit; ascii < length && (unit = text.charCodeAt(ascii)) < 0x80; ascii++) {
        bytes[end + ascii] = unit;
      }
    }
    this.end += ascii === length
      ? length
      : encoder.encodeInto(text, this.view(3 * length, this.size)).written;
  }

  /** Removes `length` bytes from the front. */
  drop(length: number): void {
    this.pinned = undefined;
    this.dropped?.push(this.copy(length));
    if ((this.start += length) < this.end) return;
    this.start = this.end = 0;
    if (this.isAdopted || this.bytes.length > KEPT_CAPACITY) this.clear();
  }

  clear(): void {
    this.start = this.end = 0;
    this.bytes = EMPTY;
    this.buffer = this.spare = EMPTY.buffer;
    this.pinned = undefined;
    this.words = NO_WORDS;
    this.isAdopted = false;
  }

  private use(buffer: ArrayBuffer): void {
    this.buffer = buffer;
    this.bytes = new Uint8Array(buffer);
    this.words = new DataView(buffer);
  }

  private reserve(length: number): void {
    if (this.end + length > this.bytes.length) this.makeRoom(length);
  }

  /** Leaves half as much again free as it moves, so that appending costs linear time. */
  private makeRoom(length: number): void {
    const { bytes, start, end, size } = this;
    const wanted = Math.max(size + (size >> 1) + length, MIN_CAPACITY);
    const suits = (capacity: number): boolean =>
      wanted <= capacity && capacity <= Math.max(KEPT_CAPACITY, 8 * wanted);
    const isPinned = this.pinned === this.buffer;
    if (!isPinned && suits(bytes.length)) {
      bytes.copyWithin(0, start, end);
    } else {
      const { spare } = this;
      const mayReuse = isPinned && suits(spare.byteLength);
      this.spare = isPinned && bytes.length <= KEPT_CAPACITY ? this.buffer : EMPTY.buffer;
      this.use(mayReuse ? spare : new ArrayBuffer(2 ** Math.ceil(Math.log2(wanted))));
      this.isAdopted = false;
      this.bytes.set(bytes.subarray(start, end));
    }
    this.start = 0;
    this.end = size;
  }
}
