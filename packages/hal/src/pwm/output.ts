import { checkChoice, checkOptions, failed, type Future, UsageError } from "@pendant/futures";
import { checkFlag, show } from "../arguments.ts";
import { check, closedError, DeviceError, type ErrnoTable } from "../errors.ts";
import { Closing, Resource } from "../lifetime.ts";
import type { PwmOptions, PwmOutput, PwmSettings } from "./types.ts";

/** A channel's attributes under the kernel's names. Times are nanoseconds, and the rest 0 or 1. */
export type PwmState = Record<"period" | "duty_cycle" | "polarity" | "enable", number>;

/** The part of PWM that differs between the kernel and a simulation. */
export interface PwmDriver {
  readonly path: string;
  /** As it was at the open. */
  readonly initial: PwmState;
  /** Gives `-errno` if it fails. */
  write(attribute: keyof PwmState, value: number): number;
  /** Lets another open have it. */
  close(isLeftRunning: boolean): void;
}

const KEYS = ["period", "dutyCycle", "polarity", "enabled"] as const;
const NS_PER_MS = 1e6;
const REFUSED = ["unsupported", "the chip cannot do that. See its data sheet's limits."] as const;
const ERRORS: ErrnoTable = { EINVAL: REFUSED, ERANGE: REFUSED };
const OPERATIONS: Record<keyof PwmState, string> = {
  period: "set the period of",
  duty_cycle: "set the duty cycle of",
  polarity: "set the polarity of",
  enable: "start or stop",
};

/** Checks the options of an open, and gives the function that starts the output. */
export function planOutput(options: PwmOptions): (driver: PwmDriver) => PwmOutput & Resource {
  checkOptions(options ?? null, [...KEYS, "keepRunning"], "openPwm");
  const keepsRunning = checkFlag(options.keepRunning, "keepRunning");
  const defaults = { period: options.period, dutyCycle: 0, polarity: "normal", enabled: true };
  const settings = merge(defaults as PwmSettings, options);
  return (driver) => {
    const output = new Output(driver, keepsRunning);
    try {
      output.set(settings);
    } catch (error) {
      output.close().drop();
      throw error;
    }
    return output;
  };
}

function merge(old: PwmSettings, change: Partial<PwmSettings>): PwmSettings {
  const { period = old.period, dutyCycle = old.dutyCycle } = change;
  const { polarity = old.polarity, enabled = old.enabled } = change;
  const ns = Math.round(period * NS_PER_MS);
  if (typeof period !== "number" || !Number.isSafeInteger(ns) || ns < 1) {
    throw new UsageError(`period must be 0.000001 milliseconds or more, not ${show(period)}.`);
  }
  if (typeof dutyCycle !== "number" || !(dutyCycle >= 0 && dutyCycle <= 1)) {
    throw new UsageError(`dutyCycle must be a share from 0 to 1, not ${show(dutyCycle)}.`);
  }
  checkChoice(polarity, "polarity", ["normal", "inverted"]);
  return { period, dutyCycle, polarity, enabled: checkChoice(enabled, "enabled", [true, false]) };
}

export function toSettings({ period, duty_cycle, polarity, enable }: PwmState): PwmSettings {
  return {
    period: period / NS_PER_MS,
    dutyCycle: period === 0 ? 0 : duty_cycle / period,
    polarity: polarity === 1 ? "inverted" : "normal",
    enabled: enable === 1,
  };
}

class Output extends Resource implements PwmOutput {
  settings: PwmSettings;
  private readonly driver: PwmDriver;
  private readonly keepsRunning: boolean;
  private readonly state: PwmState;
  private isClosed = false;

  constructor(driver: PwmDriver, keepsRunning: boolean) {
    super();
    this.driver = driver;
    this.keepsRunning = keepsRunning;
    this.state = { ...driver.initial };
    this.settings = toSettings(this.state);
  }

  set(change: Partial<PwmSettings>): void {
    checkOptions(change ?? null, KEYS, "set");
    const settings = merge(this.settings, change);
    if (this.isClosed) throw closedError("set", this.driver.path);
    const period = Math.round(settings.period * NS_PER_MS);
    const polarity = Number(settings.polarity === "inverted");
    // Many chips change their polarity only while they are stopped.
    if (!settings.enabled || polarity !== this.state.polarity) this.write("enable", 0);
    // The kernel takes one value at a time, and refuses a pulse that is longer than the period.
    if (period > this.state.period) this.write("period", period);
    this.write("duty_cycle", Math.round(period * settings.dutyCycle));
    this.write("period", period);
    this.write("polarity", polarity);
    this.write("enable", Number(settings.enabled));
    this.settings = settings;
  }

  override close(): Future<void> {
    if (this.isClosed) return new Closing();
    this.isClosed = true;
    try {
      if (!this.keepsRunning) this.turnOff();
    } catch (error) {
      const isGone = error instanceof DeviceError && error.kind === "disconnected";
      if (!isGone) return new Closing(() => failed(error));
    } finally {
      this.driver.close(this.keepsRunning);
    }
    return new Closing();
  }

  /** Some chips hold whichever level they had as they were stopped, so the pulse goes first. */
  private turnOff(): void {
    try {
      this.write("duty_cycle", 0);
    } finally {
      this.write("enable", 0);
    }
  }

  private write(attribute: keyof PwmState, value: number): void {
    const { driver, state } = this;
    if (state[attribute] === value) return;
    check(driver.write(attribute, value), OPERATIONS[attribute], driver.path, ERRORS);
    state[attribute] = value;
    this.settings = toSettings(state);
  }
}
