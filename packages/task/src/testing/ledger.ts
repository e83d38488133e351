import type { Future } from "@pendant/futures";
import { dumpOf } from "../dump.ts";
import { runningNode, type TaskNode } from "../runtime/node.ts";
import { PromiseFuture } from "../runtime/promise-future.ts";
import { callSite } from "../runtime/stack.ts";
import { Phase } from "../runtime/tree.ts";
import { indent } from "./errors.ts";

/** A stack trace costs as much as dozens of steps, so a long run stops taking them. */
const MAX_TRACES = 20_000;
const MIN_SWEEP_SIZE = 256;

/** A wait for something that happens in real time, whatever the task's clock says. */
export interface RealWait {
  /** Whether it has yet to start. */
  readonly isUnused?: boolean;
  /** Whether it has yet to end. */
  readonly isPendable: boolean;
}

/** Something that a program made, and where. */
export interface Entry<T> {
  readonly made: T;
  readonly maker: TaskNode | undefined;
  /** Which turn of the executor it was made in. */
  readonly turn: number;
  readonly trace: Error | undefined;
}

/** The entries that are still live. The rest are swept out whenever the list has doubled. */
class Entries<T> {
  private entries: Entry<T>[] = [];
  private sweepAt = MIN_SWEEP_SIZE;
  private readonly isLive: (made: T) => boolean;

  constructor(isLive: (made: T) => boolean) {
    this.isLive = isLive;
  }

  add(entry: Entry<T>): void {
    // Before the push, since the newest is still under construction.
    if (this.entries.length >= this.sweepAt) this.live();
    this.entries.push(entry);
  }

  live(): Entry<T>[] {
    this.entries = this.entries.filter(({ made }) => this.isLive(made));
    this.sweepAt = Math.max(MIN_SWEEP_SIZE, this.entries.length * 2);
    return this.entries;
  }
}

/** Remembers the futures and owned scopes that a program makes, for as long as they matter. */
export class Ledger {
  /** How many futures have been made. */
  futureCount = 0;
  /** The last of them, if futures are being kept. */
  newestFuture: Entry<Future<unknown>> | undefined = undefined;
  /** The executor's present turn. */
  turn = 0;
  /** The waits for promises and workers that may be holding time still. */
  readonly realWaits: Set<RealWait> = new Set();
  private readonly futures = new Entries<Future<unknown>>((future) => future.isPendable);
  private readonly scopes = new Entries<TaskNode>((scope) => !scope.isFinished);
  private readonly stretches = new WeakMap<TaskNode, RealWait>();
  private tracesLeft = MAX_TRACES;
  private readonly keepsFutures: boolean;

  constructor(keepsFutures: boolean) {
    this.keepsFutures = keepsFutures;
  }

  readonly onFuture = (future: object): void => {
    this.futureCount++;
    if (future instanceof PromiseFuture) this.realWaits.add(promiseWait(future));
    if (!this.keepsFutures) return;
    const trace = this.tracesLeft-- > 0 ? new Error() : undefined;
    this.futures.add(this.newestFuture = this.entry(future as Future<unknown>, trace));
  };

  /** Each stretch between two of the function's own waits is a real wait of its own. */
  readonly onAsyncResume = (task: TaskNode): void => {
    this.realWaits.delete(this.stretches.get(task)!);
    const wait = {
      isUnused: false,
      get isPendable(): boolean {
        return task.isWaitingForPromise;
      },
    };
    this.stretches.set(task, wait);
    this.realWaits.add(wait);
  };

  readonly onOwnedScope = (scope: TaskNode): void => {
    this.scopes.add(this.entry(scope, new Error()));
  };

  /** The scopes made with `new` that still have a task or a cleanup entry. */
  get openScopes(): TaskNode[] {
    return this.scopes.live().map(({ made }) => made).filter(isInUse);
  }

  describeOpenScopes(): string[] {
    return this.scopes.live().filter(({ made }) => isInUse(made)).map((entry) => {
      const contents = String(dumpOf([entry.made])) || "cleanup that has not run";
      return `A scope was left open. End it with join(), or give it to another scope's use().\n` +
        `${indent(origin(entry))}\n${indent(contents)}`;
    });
  }

  /** In a program that `isStuck`, any of them may be the cause, so none is excused. */
  describeUnusedFutures(isStuck = false): string[] {
    const unused = this.futures.live().filter(({ made }) => made.isUnused);
    // By line, so that a combinator and its inputs count as one.
    const bySite = Map.groupBy(unused, (entry) => origin(entry).replace(/:\d+\)?$/, ""));
    return [...bySite.values()].filter((entries) => isStuck || wereForgotten(entries)).map(
      (entries) => {
        const outermost = entries.at(-1)!;
        return `A future (${outermost.made.constructor.name}) was never polled. ` +
          `Put \`await\` or \`yield*\` before it, or drop() it.\n${indent(origin(outermost))}`;
      },
    );
  }

  /** Where each future that was polled, and then neither finished nor dropped, was made. */
  describeStartedFutures(): string[] {
    const started = this.futures.live().filter(({ made }) => !made.isUnused);
    return [...new Set(started.map((entry) => `${entry.made.constructor.name}, ${origin(entry)}`))];
  }

  private entry<T>(made: T, trace: Error | undefined): Entry<T> {
    return { made, maker: runningNode(), turn: this.turn, trace };
  }
}

function promiseWait(future: PromiseFuture<unknown>): RealWait {
  return {
    get isUnused(): boolean {
      return future.isUnused;
    },
    get isPendable(): boolean {
      // Its function may be at one of Pendant's waits.
      const { node } = future;
      return future.isPendable && (node?.phase !== Phase.Running || node.isWaitingForPromise);
    },
  };
}

function isInUse(scope: TaskNode): boolean {
  return scope.newest !== undefined || (scope.cleanups?.length ?? 0) > 0;
}

/** Says which task made an entry, and at which line if that is known. */
export function origin({ maker, trace }: Entry<unknown>): string {
  return `made by task "${maker?.name}" ${callSite(trace) ?? ""}`.trim();
}

/**
 * A task that failed or was cancelled may have been about to poll what it had made. That is no
 * excuse if it came back to the same line in a later turn.
 */
function wereForgotten(entries: Entry<unknown>[]): boolean {
  return [...Map.groupBy(entries, ({ maker }) => maker)].some(([maker, own]) => {
    return maker?.hasValue || own[0].turn !== own.at(-1)!.turn;
  });
}
