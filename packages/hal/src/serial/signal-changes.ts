import type { Steps } from "../steps.ts";
import type { InputSignals, SignalSample, Uart } from "./uart.ts";

/** The name of a modem line that a device drives. */
export type InputSignal = keyof InputSignals;

/** What `waitForSignalChange` gives: the levels now, and which lines have changed. */
export interface SignalChange extends InputSignals {
  /** Those of the lines asked for that have changed. After a pulse, one is back at its old level. */
  readonly changed: readonly InputSignal[];
}

/** All of those lines. */
export const INPUT_SIGNALS: readonly InputSignal[] = ["cts", "dsr", "dcd", "ri"];

/** Remembers what the program knows of each modem line, so that no change falls between two waits. */
export class SignalChanges {
  private readonly seen: Partial<Record<InputSignal, SignalSample>> = {};

  /** Notes that the program has been given `sample`. */
  noteSeen(sample: SignalSample, lines: readonly InputSignal[] = INPUT_SIGNALS): void {
    for (const line of lines) this.seen[line] = sample;
  }

  /** Waits until one of `lines` differs from what was last seen. `use` throws once it is closed. */
  *next(use: () => Uart, lines: readonly InputSignal[]): Steps<SignalChange> {
    // A copy, so that what another task sees meanwhile is not hidden from this one.
    const before = { ...this.seen };
    for (let last: SignalSample | undefined;;) {
      const sample = last = yield* use().nextSignals(last);
      const changed = lines.filter((line) => {
        const { levels, counts } = before[line] ??= this.seen[line] ??= sample;
        return levels[line] !== sample.levels[line] || counts[line] !== sample.counts[line];
      });
      if (changed.length === 0) continue;
      this.noteSeen(sample, lines);
      const { cts, dsr, dcd, ri } = sample.levels;
      return { cts, dsr, dcd, ri, changed };
    }
  }
}
