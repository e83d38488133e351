// The leanest thenables: the least that an engine charges for our `await`. They call back at once,
// which a future may not, and cannot be cancelled.
import { Waiters } from "./bare.ts";
import type { PromiseChannel } from "./promise-loops.ts";

type Resolve = (value: number) => void;

/** Always ready. */
export class Thenable {
  then(resolve: Resolve): void {
    resolve(1);
  }
}

export class ThenableSemaphore {
  private free: number;
  private readonly waiters = new Waiters<Resolve>();

  constructor(permits: number) {
    this.free = permits;
  }

  acquire(): PromiseLike<unknown> {
    return this as never;
  }

  then(resolve: Resolve): void {
    if (this.free === 0) return this.waiters.push(resolve);
    this.free--;
    resolve(1);
  }

  release(): void {
    const next = this.waiters.shift();
    if (next === undefined) this.free++;
    else next(1);
  }
}

/** A channel of ones, which has no limit. */
export function thenableChannel(): PromiseChannel {
  const stock = new ThenableSemaphore(0);
  const sent = new Thenable() as PromiseLike<unknown>;
  return {
    sender: { send: () => (stock.release(), sent) },
    receiver: { receive: () => stock.acquire() },
  };
}
