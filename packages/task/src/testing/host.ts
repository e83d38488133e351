import { MAX_HOST_DELAY_MS, pace, soon } from "@pendant/futures/driver";

// Taken now, so that a test runner's fake timers do not stop the simulation.
const { setTimeout, clearTimeout } = globalThis;

/** Reads real time, in milliseconds. */
export const realNow: () => number = performance.now.bind(performance);

/** Waits until every promise chain and `await future` that needs no real time or I/O has run. */
export async function settle(): Promise<void> {
  do await new Promise<void>((resolve) => soon(resolve)); while (pace.isBlocked);
}

/** A wait in real time that can be cut short. */
export class RealSleep {
  private wake: (() => void) | undefined = undefined;

  async for(ms: number): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, Math.min(ms, MAX_HOST_DELAY_MS));
    this.wake = resolve;
    await promise;
    this.wake = undefined;
    clearTimeout(timer);
  }

  interrupt(): void {
    this.wake?.();
  }
}
