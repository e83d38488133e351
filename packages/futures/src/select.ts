import { adopt, dropAll, giveAllBack, Opened, prepareAll } from "./children.ts";
import type { Context } from "./context.ts";
import { Future } from "./future.ts";
import { bundle, wrap } from "./ownership.ts";
import { isPending, PENDING, type Poll, type Pollable, type ValueOf } from "./poll.ts";

/** The futures of a `select`, by name. */
export type Branches = Readonly<Record<string, Pollable<unknown>>>;

/** One finished branch. Testing `key` narrows `value`. */
export type Selected<B extends Branches> = {
  [K in keyof B]-?: { key: `${K & (string | number)}`; value: ValueOf<B[K]> };
}[keyof B];

type Winner = { key: string; value: unknown };

abstract class Branching<T> extends Future<T> {
  declare protected readonly keys: string[];
  declare protected readonly children: Future<unknown>[];

  constructor(branches: Branches) {
    super();
    this.keys = Object.keys(branches);
    this.children = adopt("select", this.keys.map((key) => branches[key]));
  }

  override prepareGiveBack(): void {
    prepareAll(this.children);
  }

  override giveBack(): boolean {
    return giveAllBack(this.children);
  }

  protected override abandon(): void {
    dropAll(this.children);
  }

  /** The winner has taken its item, so a loser's failure to drop is left to the host to report. */
  protected dropLosers(): void {
    try {
      dropAll(this.children);
    } catch (error) {
      void Promise.reject(error);
    }
  }
}

class Select extends Branching<Winner> {
  protected poll(cx: Context): Poll<Winner> {
    const children = this.children;
    for (let i = 0; i < children.length; i++) {
      const value = children[i].pend(cx);
      if (isPending(value)) continue;
      this.dropLosers();
      return wrap({ key: this.keys[i], value }, value);
    }
    return PENDING;
  }
}

class SelectAll extends Branching<Winner[]> {
  protected poll(cx: Context): Poll<Winner[]> {
    const winners: Winner[] = [];
    const opened = new Opened();
    try {
      this.children.forEach((child, i) => {
        const value = opened.pend(child, cx);
        if (!isPending(value)) winners.push(wrap({ key: this.keys[i], value }, value));
      });
    } catch (error) {
      this.giveBack();
      opened.discard();
      throw error;
    }
    if (winners.length === 0) return PENDING;
    this.dropLosers();
    return bundle(winners, winners);
  }
}

/**
 * Waits for the first branch to finish or fail. Branches are polled in key order and polling
 * stops at the winner, so an earlier branch that is always ready starves later ones. JavaScript
 * orders integer keys before all others.
 *
 * Cancel safety: the losers are dropped, and have had no effect.
 * @throws {UsageError} if there are no branches.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { select } from "@pendant/futures";
 * import { channel } from "@pendant/sync";
 *
 * const commands = channel<string>(8);
 * const readings = channel<number>(8);
 * commands.sender.trySend("stop");
 * readings.sender.trySend(21.5);
 *
 * const event = await select({
 *   command: commands.receiver.receive(),
 *   reading: readings.receiver.receive(),
 * });
 * assert.deepEqual(event, { key: "command", value: "stop" });
 * assert.equal(readings.receiver.tryReceive(), 21.5); // The loser took nothing.
 * ```
 */
export function select<B extends Branches>(branches: B): Future<Selected<B>> {
  return new Select(branches) as never;
}

/**
 * Like `select`, but polls every branch and gives all that finished in that poll, in key order.
 * If one fails in that poll, the others give their channels' items back, and dispose what they
 * opened.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Notification, selectAll } from "@pendant/futures";
 *
 * const [door, window, smoke] = [new Notification(), new Notification(), new Notification()];
 * const alarms = selectAll({ door: door.wait(), window: window.wait(), smoke: smoke.wait() });
 * door.notify();
 * smoke.notify();
 * assert.deepEqual((await alarms).map(({ key }) => key), ["door", "smoke"]);
 * ```
 */
export function selectAll<B extends Branches>(branches: B): Future<Selected<B>[]> {
  return new SelectAll(branches) as never;
}
