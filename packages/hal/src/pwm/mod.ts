import { checkInteger, type Future } from "@pendant/futures";
import { checkPath } from "../arguments.ts";
import { Stepper } from "../steps.ts";
import { loadSys } from "../sys/sys.ts";
import { findChip, openChannel } from "./kernel-channel.ts";
import { planOutput } from "./output.ts";
import type { PwmOptions, PwmOutput } from "./types.ts";

export type * from "./types.ts";

/**
 * Opens one channel of a PWM chip, and starts it. `chip` is a name in `/sys/class/pwm`, the name of
 * the chip's device, or the path of its folder. Closing it turns the output off.
 *
 * The open exports the channel if need be, and the close undoes that. The files of a new export
 * belong to root until udev has run its rules, so the open waits up to 3 s for permission. A
 * channel is `busy` if a kernel driver has it, or another `openPwm` in any program.
 *
 * Cancel safety: a dropped open has not changed the output, and leaves nothing exported.
 * @throws {DeviceError} of kind `not-found`, `permission`, `busy` or `unsupported`.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { openPwm } from "@pendant/hal";
 *
 * // Not run: it needs a PWM chip.
 * await using fan = await openPwm("pwmchip0", 0, { period: 0.04, dutyCycle: 0.3 });
 * fan.set({ dutyCycle: 0.5 });
 * assert.equal(fan.settings.dutyCycle, 0.5);
 * ```
 */
export function openPwm(chip: string, channel: number, options: PwmOptions): Future<PwmOutput> {
  checkPath(chip);
  checkInteger(channel, "A PWM channel", 0);
  const start = planOutput(options);
  return new Stepper(function* () {
    const sys = loadSys(chip);
    return start(yield* openChannel(sys, findChip(sys, chip), channel));
  });
}
