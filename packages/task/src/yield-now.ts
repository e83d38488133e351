import { type Context, Future, PENDING, type Poll } from "@pendant/futures";
import type { Task } from "./task.ts";

class YieldNow extends Future<void> {
  declare private hasYielded: boolean;

  constructor() {
    super();
    this.hasYielded = false;
  }

  protected poll(cx: Context): Poll<void> {
    if (this.hasYielded) return;
    this.hasYielded = true;
    cx.wake();
    return PENDING;
  }
}

/** Goes to the back of the executor's queue. In long computations, it lets a cancel land. */
export function yieldNow(): Task<void> {
  return new YieldNow();
}
