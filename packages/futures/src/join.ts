import { ChildContexts } from "./child-contexts.ts";
import { adopt, dropAll, giveAllBack, Opened, prepareAll } from "./children.ts";
import type { Context } from "./context.ts";
import { Future } from "./future.ts";
import { bundle } from "./ownership.ts";
import { isPending, PENDING, type Poll, type Pollable, type ValueOf } from "./poll.ts";

/** Up to this many children, polling them all costs less than knowing which were woken. */
const FEW = 16;

class Join extends Future<unknown[]> {
  private readonly children: Future<unknown>[];
  private readonly values: unknown[];
  private readonly contexts: ChildContexts | undefined;
  private unfinished: number;
  private readonly opened = new Opened();

  constructor(children: Future<unknown>[]) {
    super();
    prepareAll(this.children = children);
    this.values = children.map(() => PENDING);
    this.contexts = children.length > FEW ? new ChildContexts(children.length) : undefined;
    this.unfinished = children.length;
  }

  protected poll(cx: Context): Poll<unknown[]> {
    const { contexts, values } = this;
    if (contexts === undefined) { for (let i = 0; i < values.length; i++) this.pollChild(i, cx); }
    else contexts.pollWoken(cx, (i, childCx) => this.pollChild(i, childCx));
    if (this.unfinished > 0) return PENDING;
    this.opened.handOver();
    return bundle(values, values);
  }

  override giveBack(): boolean {
    return giveAllBack(this.children.filter((_, i) => !isPending(this.values[i])));
  }

  protected override abandon(): void {
    this.contexts?.close();
    this.giveBack();
    this.opened.discard();
    dropAll(this.children);
  }

  /** Gives whether the child has finished. */
  private pollChild(index: number, cx: Context): boolean {
    if (!isPending(this.values[index])) return true;
    if (isPending(this.values[index] = this.opened.pend(this.children[index], cx))) return false;
    this.unfinished--;
    return true;
  }
}

/**
 * Waits for every future and gives their values in order.
 *
 * Cancel safety: if one fails or the join is dropped, the unfinished ones are dropped. Items
 * already taken go back to where they came from, and resources that the futures opened are disposed.
 * @throws {UsageError} if there are no futures, or one takes an item that it could not give back.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { join } from "@pendant/futures";
 * import { channel } from "@pendant/sync";
 *
 * const volts = channel<number>(1);
 * const amps = channel<number>(1);
 * volts.sender.trySend(12);
 * setTimeout(() => amps.sender.trySend(0.5));
 *
 * assert.deepEqual(await join(volts.receiver.receive(), amps.receiver.receive()), [12, 0.5]);
 * ```
 */
export function join<F extends Pollable<unknown>[]>(
  ...futures: F
): Future<{ [K in keyof F]: ValueOf<F[K]> }> {
  return new Join(adopt("join", futures)) as never;
}
