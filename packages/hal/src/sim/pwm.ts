import { checkDelay, checkOptions, type Future } from "@pendant/futures";
import { systemError } from "../errors.ts";
import { opening } from "../lifetime.ts";
import { planOutput, type PwmState, toSettings } from "../pwm/output.ts";
import type { PwmOptions, PwmOutput, PwmSettings } from "../pwm/types.ts";
import { ERRNO } from "../sys/errno.ts";
import { Pluggable } from "./pluggable.ts";

/**
 * One PWM channel in memory. It is as strict as the strictest chips: it takes no pulse that is longer
 * than the period, and no change of polarity while it runs.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedPwm } from "@pendant/hal/sim";
 *
 * const pin = new SimulatedPwm();
 * await using fan = await pin.open({ period: 0.04 });
 * fan.set({ dutyCycle: 0.5 });
 * assert.equal(pin.output.dutyCycle, 0.5);
 * ```
 */
export class SimulatedPwm extends Pluggable {
  /** Is called after each change of the output, those on the way to a new setting too. */
  onChange: ((output: PwmSettings) => void) | undefined = undefined;
  private state: PwmState = { period: 0, duty_cycle: 0, polarity: 0, enable: 0 };
  private readonly maxPeriod: number;
  private isOpen = false;

  /** It refuses a period of more than `maxPeriod` milliseconds. */
  constructor(options?: { readonly maxPeriod?: number }) {
    super("simulated PWM channel");
    checkOptions(options, ["maxPeriod"], "SimulatedPwm");
    this.maxPeriod = checkDelay(options?.maxPeriod ?? Infinity, "maxPeriod", 0);
  }

  /** What the pin is doing. */
  get output(): PwmSettings {
    return toSettings(this.state);
  }

  /** Opens it, as `openPwm` opens a real one. Cancel safety: a dropped open has no effect. */
  open(options: PwmOptions): Future<PwmOutput> {
    const start = planOutput(options);
    return opening(() => {
      const connection = this.connect();
      if (this.isOpen) throw systemError(-ERRNO.EBUSY, "open", this.path);
      this.isOpen = true;
      return start({
        path: this.path,
        initial: this.state,
        write: (name, value) =>
          connection.isLive ? this.apply({ ...this.state, [name]: value }) : -ERRNO.ENODEV,
        close: () => void (this.isOpen &&= !connection.isLive),
      });
    });
  }

  override unplug(): void {
    super.unplug();
    this.isOpen = false;
  }

  private apply(next: PwmState): number {
    const { period } = toSettings(next);
    if (period === 0 || period > this.maxPeriod || next.duty_cycle > next.period) {
      return -ERRNO.EINVAL;
    }
    if (next.polarity !== this.state.polarity && next.enable === 1) return -ERRNO.EBUSY;
    this.state = next;
    this.onChange?.(this.output);
    return 0;
  }
}
