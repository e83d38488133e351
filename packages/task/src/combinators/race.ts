import { PENDING, UsageError } from "@pendant/futures";
import { resourcesIn } from "@pendant/futures/driver";
import { Cancellation } from "../runtime/cancellation.ts";
import type { TaskNode } from "../runtime/node.ts";
import { type RaceTurn, releaseTurn } from "../runtime/race-turn.ts";
import { Phase, Role } from "../runtime/tree.ts";
import type { AwaitableTask, Input, List, NoPromise, OutputOf, Work } from "../task.ts";
import { Group } from "./group.ts";

/** The inputs are background children, and the first result takes the place of a body's. */
class Race extends Group implements RaceTurn<TaskNode> {
  declare turn: RaceTurn<TaskNode>["turn"];
  declare protected winner: TaskNode | undefined;

  constructor(inputs: Iterable<Work<unknown>>) {
    super(inputs);
    this.turn = this.winner = undefined;
  }

  protected adopt(child: TaskNode): void {
    child.attach(this.node, Role.Background).race = this;
  }

  override begin(node: TaskNode): void {
    super.begin(node);
    if (this.children.length === 0) throw new UsageError("race and any need at least one task.");
  }

  // An input that has only cleanup left has won, and its rivals must take nothing meanwhile.
  finishing(task: TaskNode): void {
    const input = task.outermost;
    for (let at = task; at !== input;) if ((at = at.parent!).spawnedCount > 0) return;
    if (input.parent === this.node) this.decide(input);
  }

  childEnded(node: TaskNode, child: TaskNode): void {
    const { winner } = this;
    if (!child.hasValue) this.failed(node, child);
    else if (winner === undefined || winner === child || this.prefers(child, winner)) {
      this.decide(child);
      node.endBody((this.winner = child).value);
    } else node.abandonResultOf(child);
    if (this.turn !== undefined) releaseTurn(child);
    if (node.phase === Phase.Running && node.newest === undefined) node.endBody(PENDING);
  }

  giveBack(): boolean {
    return this.winner?.giveBack() ?? false;
  }

  protected failed(node: TaskNode, child: TaskNode): void {
    node.failWith(child, this.winner !== undefined && child !== this.winner);
  }

  private decide(winner: TaskNode): void {
    if (this.winner !== undefined) return;
    this.winner = winner;
    const lost = new Cancellation("it lost a race");
    for (let rival = this.node.newest; rival !== undefined; rival = rival.older) {
      if (rival !== winner) rival.cancelWith(lost);
    }
  }

  /** Whether the late value of a loser would be lost, where that of the winner need not be. */
  private prefers(loser: TaskNode, winner: TaskNode): boolean {
    if (!winner.hasValue || !winner.isFinished) return false;
    if (loser.value === undefined || resourcesIn(loser.value).length > 0) return false;
    return winner.value === undefined || !loser.giveBack() && winner.giveBack();
  }
}

class Any extends Race {
  private readonly failures: unknown[] = [];

  protected override failed(node: TaskNode, child: TaskNode): void {
    if (child.isCancelled || child === this.winner) super.failed(node, child);
    else this.failures.push(child.error);
  }

  joined(node: TaskNode): void {
    const { failures, children } = this;
    if (node.hasValue || failures.length === 0) return;
    // No success excuses them, whether all have failed or the rest were cancelled.
    const own = failures.length < children.length
      ? failures
      : [new AggregateError(failures, `All ${failures.length} tasks failed`)];
    node.failures = [...own.map((error) => ({ error, isCleanup: false })), ...node.failures ?? []];
  }
}

/**
 * Runs every input at once, and ends as the first to finish does. The losers are cancelled and
 * waited for. A loser's late error is printed, but a failure of its declared cleanup fails the race.
 *
 * A loser can take an item only if it is shielded, runs on another executor, waits for something
 * else after its item, or takes it in a child task.
 *
 * Cancel safety: a loser that stops at its wait has taken nothing. One that still gives a value,
 * as a shield does, has it given back or disposed. If the winner gave `undefined`, as a sleep does,
 * or only the winner's item can go back, the loser's value is the result.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { race, sleep } from "@pendant/task";
 *
 * async function ask(server: string, delay: number) {
 *   await sleep(delay);
 *   return server;
 * }
 * assert.equal(await race([() => ask("far", 60_000), () => ask("near", 1)]), "near");
 * ```
 */
export function race<W extends Input<unknown, NoPromise>>(
  inputs: List<W>,
): AwaitableTask<OutputOf<W>> {
  return new Race(inputs).node;
}

/**
 * Like `race`, but gives the first success. If every input fails, it throws an `AggregateError`
 * of their errors, in the order they came. After a cancel, it throws those that it had by then.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { any, sleep } from "@pendant/task";
 *
 * async function probe(baudRate: number) {
 *   await sleep(1);
 *   if (baudRate !== 9600) throw new Error("no answer");
 *   return baudRate;
 * }
 * assert.equal(await any([() => probe(4800), () => probe(9600)]), 9600);
 * ```
 */
export function any<W extends Input<unknown, NoPromise>>(
  inputs: List<W>,
): AwaitableTask<OutputOf<W>> {
  return new Any(inputs).node;
}
