import type { Future } from "@pendant/futures";
import { CLOSED } from "./signals.ts";

/** Serves `for await` from a receiver. Leaving the loop leaves the receiver open. */
export function iterate<T>(receiver: { receive(): Future<T | typeof CLOSED> }): AsyncIterator<T> {
  return { next: () => receiver.receive().then(toStep) };
}

function toStep<T>(value: T | typeof CLOSED): IteratorResult<T> {
  return value === CLOSED ? { done: true, value: undefined } : { done: false, value };
}
