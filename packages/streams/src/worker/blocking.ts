type MaybePromise<T> = T | PromiseLike<T>;

/** A source whose calls may hold their thread, each for a bounded time. */
export interface BlockingSource {
  /**
   * Gives the next bytes, or `null` at the end. If none has come within a bound of its own choosing
   * it gives `undefined`, and is called again if a read is still waiting. It may reuse its buffer.
   */
  read(): MaybePromise<Uint8Array | null | undefined>;
  /** Releases it. Called once, after every other call has returned. */
  close?(): MaybePromise<void>;
}

/** A sink whose calls may hold their thread, each for a bounded time. */
export interface BlockingSink {
  /** Takes some of `bytes` and says how many, which may be 0. No count means all of them. */
  write(bytes: Uint8Array): MaybePromise<number | void>;
  /** Returns once every byte taken so far has reached its destination. */
  flush?(): MaybePromise<void>;
  /** Releases it. Called once, after every other call has returned. */
  close?(): MaybePromise<void>;
}
