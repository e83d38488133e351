import { type Context, PENDING, type Poll, Waker } from "@pendant/futures";
import { Queue } from "@pendant/futures/internal";
import { ByteQueue } from "./byte-queue.ts";
import { CHUNK_SIZE, KIB } from "./options.ts";

/** Smaller chunks are joined while they wait, since each can hold on to far more memory. */
const MIN_KEPT = 8 * KIB;

/**
 * Input that has arrived ahead of its reads, for a `Source` that is handed its bytes. An end or a
 * failure is given only after all that came before it. The owner keeps it bounded, by `size`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Inbox, Reader } from "@pendant/streams";
 *
 * const inbox = new Inbox("a packet");
 * const reader = new Reader({ pollRead: (cx) => inbox.poll(cx), cancelRead: () => inbox.cancel() });
 * setTimeout(() => inbox.put(Uint8Array.of(1, 2)));
 * assert.deepEqual(await reader.read(), { status: "data", data: Uint8Array.of(1, 2) });
 * ```
 */
export class Inbox {
  /** How many bytes it holds. */
  size = 0;
  private readonly reason: string;
  private readonly reader = new Waker();
  private readonly chunks = new Queue<Uint8Array>();
  /** How many bytes of the oldest chunk have been dropped. */
  private skipped = 0;
  /** The small chunks that came after all of `chunks`. */
  private joined: ByteQueue | undefined = undefined;
  private ending: { error: unknown } | "finished" | undefined = undefined;

  /** `reason` says in a dump what a read is waiting for. */
  constructor(reason: string) {
    this.reason = reason;
  }

  /** Whether a read is waiting. */
  get isAwaited(): boolean {
    return !this.reader.isEmpty;
  }

  /** Whether `end` or `fail` has been called. Only the first such call counts. */
  get hasEnded(): boolean {
    return this.ending !== undefined;
  }

  /** Adds `chunk`, which it may keep and give as it is. */
  put(chunk: Uint8Array): void {
    if (chunk.length === 0) return;
    if (this.size === 0 || chunk.length >= MIN_KEPT) {
      this.seal();
      this.chunks.push(chunk);
    } else {
      (this.joined ??= new ByteQueue()).append(chunk);
      if (this.joined.size >= CHUNK_SIZE) this.seal();
    }
    this.size += chunk.length;
    this.reader.wake();
  }

  /** Ends the input cleanly. */
  end(): void {
    this.ending ??= "finished";
    this.reader.wake();
  }

  /** Ends the input with `error`. */
  fail(error: unknown): void {
    this.ending ??= { error };
    this.reader.wake();
  }

  /** Serves as `Source.pollRead`. */
  poll(cx: Context): Poll<Uint8Array | null> {
    const { ending } = this;
    if (this.size === 0 && ending === undefined) {
      this.reader.store(cx, this.reason);
      return PENDING;
    }
    this.reader.clear();
    if (this.size > 0) return this.shift();
    if (typeof ending === "object") throw ending.error;
    return null;
  }

  /** Serves as `Source.cancelRead`. */
  cancel(): void {
    this.reader.clear();
  }

  /** Takes out all that it holds. */
  take(): Uint8Array {
    const all = new Uint8Array(this.size);
    while (this.size > 0) {
      const offset = all.length - this.size;
      all.set(this.shift(), offset);
    }
    return all;
  }

  /** Throws away the oldest `count` bytes, or all of them. */
  drop(count: number = Infinity): void {
    for (const kept = Math.max(this.size - count, 0); this.size > kept;) {
      if (this.chunks.size === 0) this.seal();
      const excess = this.size - kept;
      if (excess >= this.chunks.at(0).length - this.skipped) this.shift();
      else [this.skipped, this.size] = [this.skipped + excess, kept];
    }
  }

  private shift(): Uint8Array {
    if (this.chunks.size === 0) this.seal();
    const whole = this.chunks.shift();
    const chunk = this.skipped === 0 ? whole : whole.subarray(this.skipped);
    this.skipped = 0;
    this.size -= chunk.length;
    return chunk;
  }

  private seal(): void {
    if (this.joined !== undefined) this.chunks.push(this.joined.view());
    this.joined = undefined;
  }
}
