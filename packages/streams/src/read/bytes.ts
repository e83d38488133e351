import { type Context, PENDING, type Poll, Timer } from "@pendant/futures";
import { LimitError } from "../errors.ts";
import { checkLength } from "../options.ts";
import type { Data, Finished } from "../results.ts";
import type { Input } from "./input.ts";
import { overLimit, Read } from "./read.ts";

/** Bytes that a read has read. */
export type Bytes = Data<Uint8Array<ArrayBuffer>>;

export function data<T>(value: T): Data<T> {
  return { status: "data", data: value };
}

function takeBytes(input: Input, length: number): Bytes {
  const bytes = input.queue.copy(length);
  input.consume(length);
  return data(bytes);
}

/** A read that is given one length: its size or its limit. */
export abstract class SizedRead<D> extends Read<D> {
  declare protected readonly length: number;

  constructor(input: Input, timeout: number, length: number) {
    super(input, timeout);
    this.length = length;
  }
}

export class SomeRead extends SizedRead<Bytes> {
  protected take(input: Input): Bytes | undefined {
    const size = input.queue.size;
    return size > 0 || this.length === 0
      ? takeBytes(input, Math.min(size, this.length))
      : undefined;
  }
}

export class ExactRead extends SizedRead<Bytes> {
  declare private readonly maxLength: number;

  constructor(input: Input, timeout: number, length: number, maxLength: number) {
    if (!Number.isInteger(length) || length < 0) checkLength(length, "The length");
    super(input, timeout, length);
    this.maxLength = maxLength;
  }

  protected take(input: Input): Bytes | undefined {
    return this.isQueued(input) ? takeBytes(input, this.length) : undefined;
  }

  protected isQueued({ queue }: Input): boolean {
    // The length often comes from the input itself, where noise can make it anything.
    if (this.length <= this.maxLength) return queue.size >= this.length;
    throw new LimitError(
      `Cannot gather ${this.length} bytes: maxLength is ${this.maxLength}. Raise it, or read in parts.`,
    );
  }
}

export class Peek extends ExactRead {
  protected override take(input: Input): Bytes | undefined {
    return this.isQueued(input) ? data(input.queue.copy(this.length)) : undefined;
  }
}

export class AllRead extends SizedRead<Bytes> {
  protected take(input: Input): Bytes | undefined {
    return holdsAll(input, this.length) ? takeBytes(input, input.queue.size) : undefined;
  }
}

/** Whether the queue holds something, and all the rest of an input that ended cleanly. */
export function holdsAll({ queue, hasEnded, failure }: Input, maxLength: number): boolean {
  if (queue.size > maxLength) throw overLimit("end of input", maxLength);
  return hasEnded && failure === undefined && queue.size > 0;
}

/** Gathers bytes until none has come for `quiet` milliseconds. */
export class IdleRead extends SizedRead<Bytes> {
  private readonly quiet: number;
  private silence: Timer | undefined = undefined;
  /** How much input there had been when the silence began. */
  private heard = 0;

  constructor(input: Input, timeout: number, maxLength: number, quiet: number) {
    super(input, timeout, maxLength);
    this.quiet = quiet;
  }

  protected take(input: Input): Bytes | undefined {
    const size = input.queue.size;
    if (size > this.length) throw overLimit("pause", this.length);
    return input.hasEnded && size > 0 ? takeBytes(input, size) : undefined;
  }

  protected override advance(cx: Context): Poll<Bytes | Finished> {
    // The source is asked first, so that a late poll does not mistake its own delay for silence.
    const result = super.advance(cx);
    const { input } = this;
    const size = input.queue.size;
    if (result !== PENDING || size === 0) return result;
    if (this.silence === undefined || this.heard !== input.position + size) {
      this.heard = input.position + size;
      this.silence?.cancel();
      this.silence = Timer.after(cx.clock, this.quiet);
    }
    return this.silence.expired(cx, "a pause in the input") ? takeBytes(input, size) : PENDING;
  }

  protected override withdraw(): void {
    this.silence?.cancel();
    super.withdraw();
  }
}
