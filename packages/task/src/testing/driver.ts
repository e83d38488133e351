import { SimulatedClock } from "@pendant/futures";
import { ManualExecutor } from "../executors/manual-executor.ts";
import { realNow, RealSleep, settle } from "./host.ts";
import type { Ledger, RealWait } from "./ledger.ts";
import { seededRandom } from "./random.ts";
import type { SimulationOptions } from "./simulation.ts";

/** Busy tasks let promises run this often. A count, not a time, so that runs repeat. */
const TURNS_PER_HOST_TURN = 1024;
/** Under random scheduling, how often promises settle although some task is ready. */
const EARLY_SETTLE_CHANCE = 0.25;
const MAX_RANDOM_BUDGET = 16;

/** Why a program could not be taken to its end. */
export type Stall = "deadlock" | "maxSteps" | "maxTime";

/** Runs tasks while any is ready, then promises, and only then moves the clock. */
export class Driver {
  readonly executor: ManualExecutor;
  readonly clock: SimulatedClock;
  private readonly ledger: Ledger;
  private readonly patience: number;
  private readonly shuffle: (() => number) | undefined;
  /** The program's `Math.random`. */
  readonly random: () => number;
  private readonly realSleep = new RealSleep();
  /** When each wait first held the clock, in real time. */
  private readonly heldSince = new WeakMap<RealWait, number>();
  /** Those that were still going when their patience ran out. */
  private readonly overdue = new Set<RealWait>();
  private wasWoken = false;

  /** With `pausesAtEveryWait`, a turn polls one future at most. */
  constructor(ledger: Ledger, options: SimulationOptions, pausesAtEveryWait: boolean) {
    const { seed, clock = new SimulatedClock(), patience = 1000 } = options;
    const shuffle = seed === undefined ? undefined : seededRandom(seed);
    this.ledger = ledger;
    this.clock = clock;
    this.patience = patience;
    this.shuffle = shuffle;
    this.random = seededRandom(-1 - (seed ?? 0));
    this.executor = new ManualExecutor({
      pick: shuffle && ((count) => Math.floor(shuffle() * count)),
      budget: pausesAtEveryWait
        ? () => 1
        : shuffle && (() => 1 + Math.floor(shuffle() ** 3 * MAX_RANDOM_BUDGET)),
      onReady: () => {
        this.wasWoken = true;
        this.realSleep.interrupt();
      },
    });
  }

  /** Whether a promise or a worker that has outlasted its patience is still waited for. */
  get hasOverdueWait(): boolean {
    return [...this.overdue, ...this.ledger.realWaits].some((w) => w.isPendable && !w.isUnused);
  }

  private get steps(): number {
    return this.ledger.turn + this.ledger.futureCount;
  }

  /** Goes on until `isOver`, which is asked whenever anything has changed, or until it cannot. */
  async until(isOver: () => boolean, maxSteps: number, maxTime: number): Promise<Stall | void> {
    const lastStep = this.steps + maxSteps;
    const lastTime = this.clock.now() + maxTime;
    while (!isOver()) {
      if (this.steps > lastStep) return "maxSteps";
      if (this.runOneTask()) {
        if (this.isHostsTurn()) await settle();
        continue;
      }
      this.wasWoken = false;
      await settle();
      if (!this.wasWoken && this.ledger.realWaits.size > 0) await this.waitInRealTime();
      const deadline = this.clock.nextDeadline;
      if (deadline === undefined && !this.wasWoken && this.patience > 0) {
        await this.realSleep.for(this.patience);
      }
      if (this.wasWoken) continue;
      if (deadline === undefined) return "deadlock";
      if (deadline > lastTime) return "maxTime";
      this.clock.advanceToNext();
    }
  }

  private runOneTask(): boolean {
    this.ledger.turn++;
    return this.executor.step();
  }

  private isHostsTurn(): boolean {
    if (this.ledger.turn % TURNS_PER_HOST_TURN === 0) return true;
    return this.ledger.realWaits.size > 0 && (this.shuffle?.() ?? 1) < EARLY_SETTLE_CHANCE;
  }

  /** Sleeps until a task is woken, or each promise and job has had its share of patience. */
  private async waitInRealTime(): Promise<void> {
    const { realWaits } = this.ledger;
    const now = realNow();
    let longest = 0;
    for (const wait of realWaits) {
      if (wait.isUnused) continue;
      const since = this.heldSince.get(wait) ?? now;
      const left = wait.isPendable ? since + this.patience - now : 0;
      if (left > 0) this.heldSince.set(wait, since);
      else if (realWaits.delete(wait) && wait.isPendable) this.overdue.add(wait);
      longest = Math.max(longest, left);
    }
    if (longest > 0) await this.realSleep.for(longest);
  }
}
