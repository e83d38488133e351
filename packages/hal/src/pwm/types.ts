import type { Closable } from "../lifetime.ts";

/** What a PWM output does. */
export interface PwmSettings {
  /** The length of one cycle in milliseconds, to the nearest nanosecond. 25 kHz is 0.04. */
  readonly period: number;
  /** The share of each cycle for which the output is active, from 0 to 1. */
  readonly dutyCycle: number;
  /** Whether active is high (`"normal"`) or low. */
  readonly polarity: "normal" | "inverted";
  /** Whether it runs. What a stopped output does is up to the chip. */
  readonly enabled: boolean;
}

/** How `openPwm` starts an output. By default it runs, with normal polarity and a duty cycle of 0. */
export interface PwmOptions extends Partial<PwmSettings> {
  /** The length of one cycle in milliseconds. */
  readonly period: number;
  /** Leaves the output as it is at the close. By default that turns it off. */
  readonly keepRunning?: boolean;
}

/** One channel of a PWM chip. */
export interface PwmOutput extends Closable {
  /** What the kernel has accepted. The chip rounds the times to its own clock. */
  readonly settings: PwmSettings;
  /**
   * Changes some settings, and keeps the others: a new period keeps the duty cycle's share. It is a
   * plain call. On the way, the duty cycle is never above both the old and the new one.
   *
   * A change of polarity stops the output for a moment. A value that is right already is not
   * written, so a program can take over a running output with no glitch. On a chip behind I2C, the
   * call holds the event loop for the transfer.
   * @throws {UsageError} for a setting out of range, before anything is changed.
   * @throws {DeviceError} of kind `unsupported` if the chip refuses one. `settings` says how far it got.
   */
  set(settings: Partial<PwmSettings>): void;
}
