import { checkInteger, checkOptions, UsageError } from "@pendant/futures";
import type { TaskDump } from "../dump.ts";
import { indent, TrialError } from "./errors.ts";
import { type Entry, origin } from "./ledger.ts";
import {
  checkRepeatable,
  type Program,
  type Simulation,
  SIMULATION_OPTIONS,
  type SimulationOptions,
} from "./simulation.ts";
import { type CancelPlan, Trial } from "./trial.ts";

/** The number of runs grows with the length of one, so their total time grows with its square. */
const DEFAULT_MAX_STEPS = 10_000;

/** A task's handle, a scope, or anything else that can be told to stop. */
interface Target {
  cancel(): void;
  readonly isFinished?: boolean;
}

/** What a program is given by `cancelAtEveryWait`. */
export interface CancelSimulation extends Simulation {
  /** Whether this run's cancel has been sent. */
  readonly hasCancelled: boolean;
  /**
   * Aims the cancels at a task's handle or a scope, and returns it. The rest of the program goes
   * on. If there are several targets, each has its own runs.
   * @example
   * ```ts
   * import assert from "node:assert/strict";
   * import { channel } from "@pendant/sync";
   * import { scope } from "@pendant/task";
   * import { cancelAtEveryWait } from "@pendant/task/testing";
   *
   * await cancelAtEveryWait((sim) =>
   *   scope(async (s) => {
   *     const jobs = channel<number>(1);
   *     const done: number[] = [];
   *     sim.afterRun(() => assert.deepEqual(done.sort(), [1, 2, 3]));
   *     async function worker() {
   *       for await (const job of jobs.receiver) done.push(job);
   *     }
   *     sim.target(s.spawn(worker));
   *     s.spawn(worker);
   *     using sender = jobs.sender;
   *     for (const job of [1, 2, 3]) await sender.send(job);
   *   })
   * );
   * ```
   */
  target<T extends { cancel(): void }>(target: T): T;
}

/** Settings of `cancelAtEveryWait`. Each run has a clock of its own. */
export interface CancelOptions extends Omit<SimulationOptions, "clock"> {
  /** How many waits and task switches one run may take. 10,000 by default. */
  readonly maxSteps?: number;
  /** Tries only this cancel point, as a failure's message gives it. */
  readonly cancelAt?: number;
}

interface Point {
  readonly pause: number;
  readonly lastWait: Entry<unknown> | undefined;
  /** Which target to cancel, if not the whole program. */
  readonly target?: number;
}

/** A run that cancels at one point or, given none, lists the points. */
class CancelRun implements CancelPlan {
  readonly trial: Trial<unknown>;
  readonly willCancel: boolean;
  /** The tasks as they were just before the cancel. */
  dumpAtCancel: TaskDump | undefined = undefined;
  private readonly point: Point | undefined;
  private readonly seen: Point[] = [];
  private readonly targets: Target[] = [];
  private hasStarted = false;
  private pauses = 0;

  constructor(program: Program<unknown, CancelSimulation>, options: CancelOptions, point?: Point) {
    this.point = point;
    this.willCancel = point !== undefined;
    const start: Program<unknown> = (simulation) => program(this.extend(simulation));
    Object.defineProperty(start, "name", { value: program.name });
    const { maxSteps = DEFAULT_MAX_STEPS } = options;
    this.trial = new Trial(start, { ...options, maxSteps }, this);
  }

  get points(): Point[] {
    return this.seen.filter(({ target }) => target !== undefined || this.targets.length === 0);
  }

  onPause(): void {
    if (!this.hasStarted || this.trial.isFinished) return;
    const { point, targets, seen } = this;
    const pause = this.pauses++;
    if (point === undefined) {
      const here = { pause, lastWait: this.trial.ledger.newestFuture };
      seen.push(here);
      targets.forEach(({ isFinished }, target) => isFinished || seen.push({ ...here, target }));
    } else if (point.pause === pause) {
      this.dumpAtCancel = this.trial.dump();
      (point.target === undefined ? this.trial : targets[point.target])?.cancel();
    }
  }

  private extend(simulation: Simulation): CancelSimulation {
    this.hasStarted = true;
    const hasCancelled = (): boolean => this.dumpAtCancel !== undefined;
    return {
      ...simulation,
      get hasCancelled(): boolean {
        return hasCancelled();
      },
      target: (target) => {
        if (typeof target?.cancel !== "function") {
          throw new UsageError("target() needs something with cancel(), such as spawn's handle.");
        }
        this.targets.push(target);
        return target;
      },
    };
  }
}

/**
 * Simulates a program once undisturbed, and then once for each point at which a cancel could come:
 * before each wait, during it, and after it has been woken. Say what must hold in `afterRun`. It
 * returns the number of cancel points that were tried, typed so that a test's body may return it.
 *
 * The undisturbed run must end and succeed. If it does not, its error is thrown as it is. A
 * swallowed cancel fails a run only if the program then outlasts its grace period, or breaks a
 * check. Tasks take turns at every wait; add a `seed` to put them in a random order as well.
 * @throws {TrialError} at the first cancelled run that fails. It shows the tasks as the cancel
 * found them, and gives the `cancelAt` option that repeats that run alone.
 * @throws {UsageError} if there is nothing to cancel, `program` is not a function, or a setting is
 * out of range.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { scope, sleep } from "@pendant/task";
 * import { cancelAtEveryWait } from "@pendant/task/testing";
 *
 * await cancelAtEveryWait(async (sim) => {
 *   let isHeating = false;
 *   sim.afterRun(() => assert.equal(isHeating, false));
 *   await scope(async (s) => {
 *     isHeating = true;
 *     s.defer(() => isHeating = false);
 *     await sleep(60_000);
 *   });
 * });
 * ```
 */
export async function cancelAtEveryWait(
  program: Program<unknown, CancelSimulation>,
  options: CancelOptions = {},
): Promise<number & void> {
  const { cancelAt, seed } = options;
  checkRepeatable("cancelAtEveryWait", program);
  checkOptions(options, [...SIMULATION_OPTIONS, "cancelAt"], "cancelAtEveryWait");
  checkInteger(cancelAt ?? 1, "cancelAt", 1);
  const survey = new CancelRun(program, options);
  await survey.trial.run();
  const { points } = survey;
  if (points.length < (cancelAt ?? 1)) {
    throw new UsageError(
      cancelAt === undefined
        ? "The program ended without a wait at which to cancel it. Is an `await` or `yield*` missing?"
        : `cancelAt is ${cancelAt}, but the program now has ${points.length} points. Leave it out.`,
    );
  }
  const chosen = cancelAt === undefined ? points.map((_, index) => index + 1) : [cancelAt];
  for (const number of chosen) {
    const point = points[number - 1];
    const run = new CancelRun(program, options, point);
    await run.trial.run().catch((error) => {
      const victim = point.target === undefined ? "the program" : `target ${point.target + 1}`;
      const lastWait = point.lastWait ? `\nThe latest wait was ${origin(point.lastWait)}` : "";
      throw new TrialError(
        `It came after ${victim} was cancelled at point ${number} of ${points.length}:\n` +
          indent(
            run.dumpAtCancel ?? "(the run ended sooner, so the program does not repeat itself)",
          ) +
          lastWait,
        seed === undefined ? { cancelAt: number } : { seed, cancelAt: number },
        error,
      );
    });
  }
  return chosen.length as never;
}
