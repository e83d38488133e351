/** What a receive gives once the channel is closed and nothing is left in it. */
export const CLOSED: unique symbol = Symbol("CLOSED");

/** What `tryReceive` gives when a receive would have to wait. */
export const EMPTY: unique symbol = Symbol("EMPTY");
