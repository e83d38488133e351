import type { Result, SimulatedClock } from "@pendant/futures";
import { dumpOf, type TaskDump } from "../dump.ts";
import { DeadlockError } from "../errors.ts";
import type { OwnedScope } from "../runtime/owned-scope.ts";
import { Root } from "../runtime/root.ts";
import { Call, type Task } from "../task.ts";
import { Driver, type Stall } from "./driver.ts";
import { indent, LeakError, SimulationLimitError } from "./errors.ts";
import { settle } from "./host.ts";
import { Ledger } from "./ledger.ts";
import { observe } from "./observe.ts";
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
  private readonly root: Root<T>;
  private readonly maxSteps: number;
  private readonly checks: ((outcome: Result<T>) => unknown)[] = [];
  private outcome: Result<T> | undefined = undefined;
  private wasCancelled = false;

  constructor(work: Task<T> | Program<T>, options: SimulationOptions, plan?: CancelPlan) {
    checkRanges(options);
    this.options = options;
    this.plan = plan;
    this.maxSteps = options.maxSteps ?? DEFAULT_MAX_STEPS;
    this.ledger = new Ledger(options.detectLeaks !== false && !plan?.willCancel);
    this.driver = new Driver(this.ledger, options, plan !== undefined);
    const { executor, clock } = this.driver;
    const simulation: Simulation = { clock, afterRun: (check) => void this.checks.push(check) };
    const isProgram = typeof work === "function";
    this.root = new Root(
      isProgram ? new Call(work, undefined, simulation) : work,
      { executor, clock, grace: options.grace, name: (isProgram && work.name) || "main" },
      (outcome, wasCancelled) => {
        this.outcome = outcome;
        this.wasCancelled = wasCancelled;
      },
    );
  }

  private get clock(): SimulatedClock {
    return this.driver.clock;
  }

  get isFinished(): boolean {
    return this.outcome !== undefined;
  }

  cancel(): void {
    this.root.requestStop();
  }

  dump(): TaskDump {
    return dumpOf([this.root, ...this.ledger.openScopes]);
  }

  /** Gives the program's value or its cancellation, and throws any other way that it went wrong. */
  async run(): Promise<Result<T>> {
    const stopObserving = observe(this.root.env.tree, this.ledger, this.driver.random);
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
    if (!outcome.ok && !this.wasCancelled) throw outcome.error;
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
    if (!stall) return this.outcome!;
    const error = this.explain(stall);
    this.root.fail(error);
    await this.windDown(() => this.isFinished);
    this.root.entry.unlist();
    return this.outcome ?? { ok: false, error };
  }

  /** Cancels what was left open, so that it cannot disturb the next test. */
  private async closeScopes(): Promise<void> {
    const open = this.ledger.openScopes;
    for (const group of open) group.requestStop();
    let closed = 0;
    await this.windDown(() => {
      while (open[closed]?.isClosed) closed++;
      return closed === open.length;
    });
    for (const group of open) (group.supervisor as OwnedScope).entry.unlist();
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
