import { UsageError } from "@pendant/futures";
import { type Data, data } from "../results.ts";
import { Limited } from "./bytes.ts";
import type { Input } from "./input.ts";
import { overLimit } from "./read.ts";

/**
 * Finds the first frame in the unread `bytes`. It gives the frame's value and how many bytes it
 * takes up, or `undefined` to be called again with more. It has given `undefined` for the first
 * `seen` bytes already, so a search can go on from there.
 *
 * The bytes are lent for the call: copy, with `slice`, any that go into the value.
 */
export type Framer<T> = (
  bytes: Uint8Array,
  seen: number,
) => { readonly value: T; readonly length: number } | undefined;

export class Frame<T> extends Limited<Data<T>> {
  declare private readonly framer: Framer<T>;

  constructor(maxLength: number, framer: Framer<T>) {
    super(maxLength);
    this.framer = framer;
  }

  take(input: Input): Data<T> | undefined {
    const { framer } = this;
    const { queue } = input;
    const size = Math.min(queue.size, this.maxLength);
    const seen = input.searchedFor(framer);
    const frame = size > seen ? framer(queue.view(size), seen) : undefined;
    if (frame === undefined) {
      input.noteSearched(framer, size);
      if (size === this.maxLength) throw overLimit("whole frame", size);
      return undefined;
    }
    const { value, length } = frame;
    if (!(Number.isInteger(length) && length >= 1 && length <= size)) {
      throw new UsageError(
        `A framer that was shown ${size} bytes gave a length of ${length}. ` +
          "It must give undefined until the whole frame has arrived.",
      );
    }
    const owned = value instanceof Uint8Array ? queue.unshared(value) as T : value;
    input.consume(length);
    return data(owned);
  }
}
