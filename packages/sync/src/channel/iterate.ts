import { type Future, UsageError } from "@pendant/futures";
import { CLOSED } from "./signals.ts";

interface Source<T> {
  receive(): Future<T | typeof CLOSED>;
}

/** Serves `for await` from a receiver. Ending it withdraws its receives, and closes nothing. */
export function iterate<T>(source: Source<T>): AsyncIterator<T> {
  /** Oldest first, which is the order they finish in. */
  const waiting: Future<unknown>[] = [];
  let hasEnded = false;
  const onError = (error: unknown): IteratorResult<T> => {
    if (hasEnded && error instanceof UsageError) return toStep<T>(CLOSED);
    throw error;
  };
  return {
    next(): Promise<IteratorResult<T>> {
      if (hasEnded) return Promise.resolve(toStep<T>(CLOSED));
      while (waiting.length > 0 && !waiting[0].isPendable) void waiting.shift();
      const future = source.receive();
      const step = future.then(toStep<T>, onError);
      if (future.isPendable) waiting.push(future);
      return step;
    },
    return(): Promise<IteratorResult<T>> {
      hasEnded = true;
      for (const future of waiting.splice(0)) future.drop();
      return Promise.resolve(toStep<T>(CLOSED));
    },
  };
}

function toStep<T>(value: T | typeof CLOSED): IteratorResult<T> {
  return value === CLOSED ? { done: true, value: undefined } : { done: false, value };
}
