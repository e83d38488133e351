import { FutureList } from "@pendant/futures";
import { MAX_HOST_DELAY_MS } from "@pendant/futures/internal";
import type { Region } from "./region.ts";

/** The low bit of the word: some thread may be asleep on it. The other bits count wakes. */
const HAS_SLEEPERS = 1;

/**
 * A word of shared memory on which threads sleep until a condition may have changed. A sleeper
 * calls `prepare` or `listen`, and only then checks its condition for the last time.
 *
 * `Atomics.waitAsync` cannot be withdrawn, so all of this object's futures share one. Nor does it
 * keep the process alive, so a timer does that for as long as there are waiters.
 */
export class Signal {
  readonly region: Region;
  /** The futures that wait in this thread, oldest first. */
  readonly waiters: FutureList = new FutureList();
  /** Whether they compete for something, so that only the oldest may try. */
  readonly isQueue: boolean;
  private readonly index: number;
  private isListening = false;
  private isStopQueued = false;
  private keepAlive: ReturnType<typeof setInterval> | undefined = undefined;

  constructor(region: Region, index: number, wakes: "oldest" | "all") {
    this.region = region;
    this.index = index;
    this.isQueue = wakes === "oldest";
  }

  /** Wakes the sleepers of every thread, and says whether another thread had any. */
  notify(): boolean {
    if (!this.waiters.isEmpty) this.wakeWaiters();
    const words = this.region.words;
    const word = Atomics.load(words, this.index);
    if ((word & HAS_SLEEPERS) === 0) return false;
    Atomics.compareExchange(words, this.index, word, word + 1);
    return Atomics.notify(words, this.index) > (this.isListening ? 1 : 0);
  }

  /** Announces a sleeper, and gives what to pass to `block`. */
  prepare(): number {
    return Atomics.or(this.region.words, this.index, HAS_SLEEPERS) | HAS_SLEEPERS;
  }

  /** Holds the thread for up to `ms`, unless the signal has been notified since `prepare`. */
  block(prepared: number, ms: number): void {
    Atomics.wait(this.region.words, this.index, prepared, ms);
  }

  /** Sees to it that the next `notify`, on any thread, wakes `waiters`. */
  listen(): void {
    this.keepAlive ??= setInterval(() => {}, MAX_HOST_DELAY_MS);
    while (!this.isListening) {
      const wait = Atomics.waitAsync(this.region.words, this.index, this.prepare());
      if (!wait.async) continue;
      this.isListening = true;
      void wait.value.then(this.onNotified);
    }
  }

  /** Told that a future has left `waiters`. */
  waiterLeft(): void {
    if (!this.waiters.isEmpty) {
      if (this.isQueue) this.wakeWaiters();
    } else if (!this.isStopQueued) {
      this.isStopQueued = true;
      setTimeout(this.stopListening);
    }
  }

  private wakeWaiters(): void {
    for (let core = this.waiters.first; core !== undefined; core = core.next) {
      core.wake();
      if (this.isQueue) return;
    }
  }

  private readonly onNotified = (): void => {
    this.isListening = false;
    this.wakeWaiters();
  };

  /** Lets the process exit, and ends a `waitAsync` that would otherwise pin this object. */
  private readonly stopListening = (): void => {
    this.isStopQueued = false;
    if (!this.waiters.isEmpty) return;
    clearInterval(this.keepAlive);
    this.keepAlive = undefined;
    if (this.isListening) this.notify();
  };
}
