import type { Clock } from "@pendant/futures";

/** A wait for something that happens in real time, whatever the task's clock says. */
export interface RealWait {
  /** Whether it has yet to start. */
  readonly isUnused: boolean;
  /** Whether it has yet to end. */
  readonly isPendable: boolean;
}

/** The test kit's clocks, each with what to tell so that it stands still for a worker. */
export const timekeepers: WeakMap<Clock, (wait: RealWait) => void> = new WeakMap();
