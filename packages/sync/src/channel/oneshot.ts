import { OPENED, openingStamp, UsageError } from "@pendant/futures";
import { channel } from "./channel.ts";
import type { Receiver } from "./receiver.ts";
import type { Sender } from "./sender.ts";

/** Sends one value, or closes without one. */
export interface OneshotSender<T> extends Disposable {
  /** Whether a value was sent or either end has closed. */
  readonly isClosed: boolean;
  /**
   * Sends the value without waiting. Gives false, and sends nothing, if either end has closed.
   * @throws {UsageError} if it was called before.
   * @throws the error that the receiver closed with.
   */
  send(value: T): boolean;
  /** Ends the wait without a value, as disposing does: the receiver gets `CLOSED`, or `error`. */
  close(error?: unknown): void;
}

/** Receives the one value; after that it gives `CLOSED`. */
export type OneshotReceiver<T> = Pick<
  Receiver<T>,
  "isClosed" | "receive" | "tryReceive" | "close" | typeof Symbol.dispose
>;

/** The two ends of a `oneshot`. */
export interface Oneshot<T> {
  /** Where the value goes in. */
  readonly sender: OneshotSender<T>;
  /** Where it comes out. */
  readonly receiver: OneshotReceiver<T>;
}

class SingleSender<T> implements OneshotSender<T> {
  declare readonly [OPENED]: number;
  declare private readonly sender: Sender<T>;
  declare private wasUsed: boolean;

  constructor(sender: Sender<T>) {
    this[OPENED] = openingStamp();
    this.sender = sender;
    this.wasUsed = false;
  }

  get isClosed(): boolean {
    return this.sender.isClosed;
  }

  send(value: T): boolean {
    if (this.wasUsed) throw new UsageError("A oneshot sends once. For more values, use channel().");
    const wasSent = this.sender.trySend(value);
    this.wasUsed = true;
    this.sender.close();
    return wasSent;
  }

  close(error?: unknown): void {
    this.sender.close(error);
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

/**
 * Makes a channel for one value, such as a reply. The value is kept until it is received.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { oneshot } from "@pendant/sync";
 *
 * const { sender, receiver } = oneshot<string>();
 * setTimeout(() => sender.send("OK"));
 * assert.equal(await receiver.receive(), "OK");
 * ```
 */
export function oneshot<T = void>(): Oneshot<T> {
  const { sender, receiver } = channel<T>(1);
  return { sender: new SingleSender(sender), receiver };
}
