import type { Result, SimulatedClock } from "@pendant/futures";
import { dumpOf, type TaskDump } from "../dump.ts";
import { DeadlockError } from "../errors.ts";
import type { TaskNode } from "../runtime/node.ts";
import { startTree } from "../runtime/root.ts";
import type { Task } from "../task.ts";
import { Driver, type Stall } from "./driver.ts";
import { indent, LeakError, SimulationLimitError } from "./errors.ts";
import { settle } from "./host.ts";
import { Ledger } from "./ledger.ts";
import { observe, type Observer } from "./observe.ts";
import {
  checkRanges,
  type Program,
  type Simulation,
  type SimulationOptions,
} from "./simulation.ts";

const DEFAULT_MAX_STEPS = 1_000_000;

/** How `cancelAtEveryWait` takes part in a run. */
export interface CancelPlan {
  /** Whether it cancels in this run, which excuses futures that were never polled. */
  readonly willCancel: boolean;
  /** Called after every change, while no task is running. */
  onPause(): void;
}

/** One run of a program, from its start to the checks after its end. */
export class Trial<T> {
  private readonly options: SimulationOptions;
  private readonly plan: CancelPlan | undefined;
  readonly ledger: Ledger;
  private readonly driver: Driver;
  private readonly observer: Observer;
  private readonly root: TaskNode<T>;
  private readonly maxSteps: number;
  private readonly checks: ((outcome: Result<T>) => unknown)[] = [];

  constructor(work: Task<T> | Program<T>, options: SimulationOptions, plan?: CancelPlan) {
    checkRanges(options);
    this.options = options;
    this.plan = plan;
    this.maxSteps = options.maxSteps ?? DEFAULT_MAX_STEPS;
    this.ledger = new Ledger(options.detectLeaks !== false && !plan?.willCancel);
    this.driver = new Driver(this.ledger, options, plan !== undefined);
    const { executor, clock } = this.driver;
    const simulation: Simulation = { clock, afterRun: (check) => void this.checks.push(check) };
    const { grace, cleanupWindow } = options;
    const name = (typeof work === "function" && work.name) || "main";
    this.observer = { ledger: this.ledger, random: this.driver.random };
    this.root = startTree(work, { executor, clock, grace, cleanupWindow, name }, {
      environment: (env) => ({ ...env, simulation: this.observer }),
      begin: (root) => root.run(work, simulation),
    });
  }

  private get outcome(): Result<T> {
    const { root } = this;
    return root.hasValue ? { ok: true, value: root.value as T } : { ok: false, error: root.error };
  }

  private get clock(): SimulatedClock {
    return this.driver.clock;
  }

  get isFinished(): boolean {
    return this.root.isFinished;
  }

  cancel(): void {
    this.root.cancel();
  }

  dump(): TaskDump {
    return dumpOf([this.root, ...this.ledger.openScopes]);
  }

  /** Gives the program's value or its cancellation, and throws any other way that it went wrong. */
  async run(): Promise<Result<T>> {
    const stopObserving = observe(this.observer);
    try {
      return await this.runAndCheck();
    } finally {
      stopObserving();
    }
  }

  private async runAndCheck(): Promise<Result<T>> {
    const timersBefore = this.clock.timerCount;
    const outcome = await this.runProgram();
    await settle();
    const leaks = this.ledger.describeOpenScopes();
    await this.closeScopes();
    if (!outcome.ok && this.root.failures !== undefined) throw outcome.error;
    if (this.options.detectLeaks !== false) {
      const timers = this.clock.timerCount - timersBefore;
      if (timers > 0) leaks.push(this.describeTimers(timers));
      leaks.push(...this.ledger.describeUnusedFutures());
      if (leaks.length > 0) throw new LeakError(leaks.join("\n"));
    }
    for (const check of this.checks) await check(outcome);
    return outcome;
  }

  private async runProgram(): Promise<Result<T>> {
    const isOver = (): boolean => {
      this.plan?.onPause();
      return this.isFinished;
    };
    const stall = await this.driver.until(isOver, this.maxSteps, this.options.maxTime ?? Infinity);
    if (!stall) return this.outcome;
    const error = this.explain(stall);
    this.root.fail(error);
    await this.windDown(() => this.isFinished);
    this.root.unlink();
    return this.isFinished ? this.outcome : { ok: false, error };
  }

  /** Cancels what was left open, so that it cannot disturb the next test. */
  private async closeScopes(): Promise<void> {
    const open = this.ledger.openScopes;
    for (const scope of open) scope.cancel();
    let closed = 0;
    await this.windDown(() => {
      while (open[closed]?.isFinished) closed++;
      return closed === open.length;
    });
    for (const scope of open) scope.unlink();
  }

  private async windDown(isOver: () => boolean): Promise<void> {
    await this.driver.until(isOver, Math.max(this.maxSteps, DEFAULT_MAX_STEPS), Infinity);
  }

  private explain(stall: Stall): Error {
    const unused = this.ledger.describeUnusedFutures(true);
    const state = [`At ${this.clock.now()} ms:`, indent(this.dump()), ...unused].join("\n");
    if (stall === "deadlock") {
      const why = this.driver.hasOverdueWait
        ? "a promise or a worker has not answered. If it is only slow, raise `patience`"
        : "nothing is left to wake one";
      return new DeadlockError(`Every task waits, and ${why}. ${state}`);
    }
    const limit = stall === "maxSteps"
      ? `${this.maxSteps} steps`
      : `${this.options.maxTime} simulated ms`;
    return new SimulationLimitError(
      `The program did not end within ${limit}. Run endless tasks in the background of a scope, ` +
        `or raise ${stall}. ${state}`,
    );
  }

  private describeTimers(count: number): string {
    const due = this.clock.nextDeadline! - this.clock.now();
    return [
      `${count === 1 ? "A timer was" : `${count} timers were`} left running, next due in ${due} ` +
      "ms. Drop each future that is polled by hand, and cancel its Timer in abandon().",
      ...this.ledger.describeStartedFutures().map(indent),
    ].join("\n");
  }
}
