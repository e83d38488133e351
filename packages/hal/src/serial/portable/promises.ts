import { clearImmediate, setImmediate } from "node:timers";
import { boxed, type Future, PENDING, type Result, unwrap, Waker } from "@pendant/futures";

let watched = 0;
let immediate: ReturnType<typeof setImmediate> | undefined;

/**
 * Sees to it that a read or a write of the binding's goes on promptly. Its native code calls back
 * outside any callback scope, so promise reactions wait until Node next runs a callback of its own.
 * An unreferenced immediate is one at the end of each turn of the event loop, and causes no turn.
 */
export function unstalled<T>(call: Promise<T>): Promise<T> {
  if (watched++ === 0) runEachTurn();
  return call.finally(() => {
    if (--watched === 0) clearImmediate(immediate);
  });
}

function runEachTurn(): void {
  immediate = setImmediate(runEachTurn).unref();
}

/** Waits for `promise`. A drop only stops the waiting. */
export function outcomeOf<T>(promise: Promise<T>): Future<T> {
  const waker = new Waker();
  let result: Result<T> | undefined;
  void promise
    .then((value) => result = { ok: true, value }, (error) => result = { ok: false, error })
    .then(() => waker.wake());
  return boxed({
    pend(cx) {
      if (result === undefined) waker.store(cx, "a serial driver");
      else waker.clear();
      return result === undefined ? PENDING : unwrap(result);
    },
    drop: () => waker.clear(),
  });
}
