import { adopt, dropAll } from "./children.ts";
import type { Context } from "./context.ts";
import { bundle, discard } from "./discard.ts";
import { Future } from "./future.ts";
import { PENDING, type Poll, type Pollable, type ValueOf } from "./poll.ts";

class Join extends Future<unknown[]> {
  private readonly children: Future<unknown>[];
  private readonly values: unknown[];

  constructor(children: Future<unknown>[]) {
    super();
    this.children = children;
    this.values = children.map(() => PENDING);
  }

  protected poll(cx: Context): Poll<unknown[]> {
    const { children, values } = this;
    let isDone = true;
    for (let i = 0; i < children.length; i++) {
      if (values[i] === PENDING && (values[i] = children[i].pend(cx)) === PENDING) isDone = false;
    }
    return isDone ? this.bundled() : PENDING;
  }

  protected override abandon(): void {
    discard(this.bundled());
    dropAll(this.children);
  }

  private bundled(): unknown[] {
    return bundle(this.values, (i) => this.children[i].sharesValue);
  }
}

/**
 * Waits for every future and gives their values in order. Each wake polls all the unfinished
 * ones, so for hundreds of them use `all` from `@pendant/task`.
 *
 * Cancel safety: if one fails or the join is dropped, the unfinished ones are dropped, and values
 * already produced are disposed if they are disposable and otherwise lost.
 * @throws {UsageError} if there are no futures.
 */
export function join<F extends Pollable<unknown>[]>(
  ...futures: F
): Future<{ [K in keyof F]: ValueOf<F[K]> }> {
  return new Join(adopt("join", futures)) as never;
}
