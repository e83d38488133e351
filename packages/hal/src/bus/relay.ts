import { type Clock, Context, systemClock } from "@pendant/futures";

/** Stands in for a task in a waker, and turns its wake into a call. */
export class Relay extends Context {
  private readonly onWake: () => void;

  /** `onWake` must not poll anything. */
  constructor(onWake: () => void) {
    super();
    this.onWake = onWake;
  }

  override get clock(): Clock {
    return systemClock;
  }

  override get name(): string {
    return "a device";
  }

  override get isFinished(): boolean {
    return false;
  }

  override wake(): void {
    this.onWake();
  }
}
