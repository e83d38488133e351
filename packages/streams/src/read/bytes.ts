import { LimitError } from "../errors.ts";
import { checkLength } from "../options.ts";
import { type Bytes, data } from "../results.ts";
import type { Input } from "./input.ts";
import { overLimit, type Want } from "./read.ts";

export function takeBytes(input: Input, length: number): Bytes {
  const bytes = input.queue.copy(length);
  input.consume(length);
  return data(bytes);
}

/** Something that a read is after, within a limit. */
export abstract class Limited<D> implements Want<D> {
  declare protected readonly maxLength: number;

  constructor(maxLength: number) {
    this.maxLength = maxLength;
  }

  abstract take(input: Input): D | undefined;

  /** Whether the queue holds something, and all the rest of an input that ended cleanly. */
  protected holdsAll({ queue, hasEnded, failure }: Input): boolean {
    if (queue.size > this.maxLength) throw overLimit("end of input", this.maxLength);
    return hasEnded && failure === undefined && queue.size > 0;
  }
}

export class SomeBytes extends Limited<Bytes> {
  take(input: Input): Bytes | undefined {
    const length = Math.min(input.queue.size, this.maxLength);
    return length > 0 || this.maxLength === 0 ? takeBytes(input, length) : undefined;
  }
}

export class AllBytes extends Limited<Bytes> {
  take(input: Input): Bytes | undefined {
    return this.holdsAll(input) ? takeBytes(input, input.queue.size) : undefined;
  }
}

export class ExactBytes extends Limited<Bytes> {
  declare protected readonly length: number;

  constructor(maxLength: number, length: number) {
    super(maxLength);
    this.length = Number.isInteger(length) && length >= 0
      ? length
      : checkLength(length, "The length");
  }

  take(input: Input): Bytes | undefined {
    return this.isQueued(input) ? takeBytes(input, this.length) : undefined;
  }

  protected isQueued({ queue }: Input): boolean {
    // The length often comes from the input itself, where noise can make it anything.
    if (this.length <= this.maxLength) return queue.size >= this.length;
    throw new LimitError(
      `Cannot gather ${this.length} bytes: maxLength is ${this.maxLength}. ` +
        "Raise it, or read in parts.",
    );
  }
}

export class PeekedBytes extends ExactBytes {
  override take(input: Input): Bytes | undefined {
    return this.isQueued(input) ? data(input.queue.copy(this.length)) : undefined;
  }
}
