import { PENDING, UsageError } from "@pendant/futures";

/** What a receive gives once the channel is closed and nothing is left in it. */
export const CLOSED: unique symbol = Symbol("CLOSED");

/** What `tryReceive` gives when a receive would have to wait. */
export const EMPTY: unique symbol = Symbol("EMPTY");

/** Gives `item` back, unless a receiver would mistake it for a signal. */
export function checkItem<T>(item: T): T {
  if (typeof item !== "symbol" || (item !== CLOSED && item !== EMPTY && item !== PENDING)) {
    return item;
  }
  throw new UsageError(
    `${item.description} is a signal, and cannot be sent. Test for it before passing a result on.`,
  );
}
