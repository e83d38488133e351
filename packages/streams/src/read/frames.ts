import { checkInteger } from "@pendant/futures";
import { overLimit } from "../errors.ts";
import { type Data, data } from "../results.ts";
import type { Input } from "./input.ts";

/**
 * Finds the first frame in the unread `bytes`. It gives the frame's value and how many bytes it
 * takes up, or `undefined` to be called again with more. It has given `undefined` for the first
 * `seen` bytes already, so a search can go on from there.
 *
 * The bytes are lent for the call: copy, with `slice`, any that go into the value.
 *
 * A framer that parses them in place is the fastest way to read frames. Every other read of bytes
 * gives them an `ArrayBuffer` of their own, which is slow to make on Deno and Node.
 */
export type Framer<T> = (
  bytes: Uint8Array,
  seen: number,
) => { readonly value: T; readonly length: number } | undefined;

export function takeFrame<T>(
  input: Input,
  { framer, maxLength }: { framer: Framer<T>; maxLength: number },
): Data<T> | undefined {
  const { queue } = input;
  const size = Math.min(queue.size, maxLength);
  const seen = input.searchedFor(framer);
  const frame = size > seen ? framer(queue.view(size), seen) : undefined;
  if (frame === undefined) {
    input.noteSearched(framer, size);
    if (size === maxLength) throw overLimit("whole frame", size);
    return undefined;
  }
  const { value, length } = frame;
  checkInteger(length, "A framer must give undefined until a frame is whole. Its length", 1, size);
  const owned = value instanceof Uint8Array ? queue.unshared(value) as T : value;
  input.consume(length);
  return data(owned);
}
