import { pace } from "./pace.ts";

/** A step is never pre-empted before this many polls, so short steps keep a fixed order. */
const MIN_FUEL = 16;
/** A step counts as several polls, so that few steps pass between two looks at the clock. */
const STEP_COST = 8;

/** Something a `RunQueue` can run. */
export interface Runnable {
  /** The link that the queue keeps in its members. */
  nextRunnable: Runnable | undefined;
  /** What the queue's `enter` is given for its steps. */
  readonly snapshot?: unknown;
  /** Runs one step of at most `fuel` polls, and gives how many it made. It must not throw. */
  step(fuel: number): number;
}

/** Calls `steps` on `queue`, in the async context of `snapshot`. */
type Enter = (snapshot: unknown, steps: (this: RunQueue) => boolean, queue: RunQueue) => boolean;

/**
 * A first-in, first-out queue that runs on the host's microtasks and leaves room for its timers
 * and I/O. Steps run in the async context in which the queue was made, whoever schedules them,
 * or in the one that `enter` makes of their snapshot.
 */
export class RunQueue {
  /** Whether it has nothing to run. */
  isIdle = true;
  private head: Runnable | undefined = undefined;
  private tail: Runnable | undefined = undefined;
  private resume!: () => void;
  private readonly keepResume = (resolve: () => void): void => {
    this.resume = resolve;
  };

  private readonly enter: Enter;

  /** Binds the queue to the caller's async context. */
  constructor(enter: Enter = (_, steps, queue) => steps.call(queue)) {
    this.enter = enter;
    this.arm();
  }

  /** Adds a member that is not in any queue. */
  schedule(runnable: Runnable): void {
    if (this.tail !== undefined) this.tail.nextRunnable = runnable;
    else this.head = runnable;
    this.tail = runnable;
    if (this.isIdle) {
      this.isIdle = false;
      this.resume();
    }
  }

  // A reaction runs in the context that registered it, not in that of the code that resolves it.
  private arm(): void {
    void new Promise<void>(this.keepResume).then(this.drain);
  }

  private readonly drain = (): void => {
    this.arm();
    if (pace.isBlocked) return pace.afterHostTurn(this.resume);
    pace.expireSecond();
    while (this.head !== undefined) {
      const mustPause = this.enter(this.head.snapshot, this.runSteps, this);
      // Going round through the microtask queue lets plain promises run.
      if (mustPause && this.head !== undefined) return this.resume();
    }
    this.isIdle = true;
  };

  /** Runs the first member, and those behind it that have its snapshot. Gives true to pause. */
  private runSteps(): boolean {
    const { snapshot } = this.head!;
    for (let runnable; (runnable = this.head) !== undefined && runnable.snapshot === snapshot;) {
      this.head = runnable.nextRunnable;
      if (this.head === undefined) this.tail = undefined;
      else runnable.nextRunnable = undefined;
      const polls = runnable.step(pace.stride > MIN_FUEL ? pace.stride : MIN_FUEL);
      if (pace.spend(polls + STEP_COST)) return true;
    }
    return false;
  }
}

const background = new RunQueue();

/**
 * Calls back soon, outside any task, and with turns for the host in between: for a library's own
 * background work. The callback must not throw.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { runInBackground, ValueProvider } from "@pendant/futures";
 *
 * // Lines that are logged together leave in one batch.
 * const lines: string[] = [];
 * using batches = new ValueProvider<string[]>();
 * function log(line: string): void {
 *   if (lines.push(line) === 1) runInBackground(() => batches.resolve(lines.splice(0)));
 * }
 *
 * const batch = batches.get();
 * log("opened");
 * log("ready");
 * assert.deepEqual(await batch, ["opened", "ready"]);
 * ```
 */
export function runInBackground(callback: () => void): void {
  background.schedule({ nextRunnable: undefined, step: () => (callback(), 0) });
}

/** Calls back once the background work that is in line has run, which may be at once. */
export function afterBackground(callback: () => void): void {
  if (background.isIdle) callback();
  else runInBackground(callback);
}
