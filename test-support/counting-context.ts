import { Context, SimulatedClock } from "@pendant/futures";

/** A stand-in task on simulated time, for polling futures by hand and counting their wakes. */
export class CountingContext extends Context {
  wakes = 0;
  isFinished = false;
  readonly name: string;
  readonly clock: SimulatedClock;

  constructor(name = "test", clock: SimulatedClock = new SimulatedClock()) {
    super();
    this.name = name;
    this.clock = clock;
  }

  wake(): void {
    this.wakes++;
  }

  /** Ends the task, as an executor would. */
  finish(): void {
    this.isFinished = true;
    this.clearWakers();
  }
}
