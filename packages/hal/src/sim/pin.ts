import { checkDelay, checkInteger, checkOptions } from "@pendant/futures";
import { checkLevel, type LineSettings } from "../gpio/settings.ts";
import type { Level } from "../gpio/types.ts";
import type { SimulatedLines } from "./gpio-lines.ts";
import type { Timeline } from "./timeline.ts";

/** The outside of a simulated line. Its levels are electrical: true is high, `activeLow` or not. */
export interface SimulatedPin {
  /** The level of the wire: the chip's output, else `set`'s, else the bias, else low. */
  readonly level: boolean;
  /** Told of each change of level, with its time. Use it to record an output or to wire pins up. */
  onChange: ((level: boolean, timestamp: number) => void) | undefined;
  /** Drives the pin from outside. Undefined lets go of it. */
  set(level: Level | undefined): void;
  /**
   * Sets each level in turn, so many milliseconds after the one before, while the program runs.
   * Scripts that are given one right after another start at the same instant.
   *
   * A script needs no task. It is played up to the present whenever the chip is used or waited on,
   * and that is also when `onChange` hears of it.
   */
  play(steps: readonly (readonly [delay: number, level: Level | undefined])[]): void;
  /** Goes to `level` as a switch does: there, and away and back again `times` (3) times. */
  bounce(level: Level, options?: BounceOptions): void;
}

/** How a contact bounces. */
export interface BounceOptions {
  /** Milliseconds until it first touches. 0 by default. */
  readonly after?: number;
  /** How often it comes away again. 3 by default. */
  readonly times?: number;
  /** Milliseconds between changes. 1 by default. */
  readonly every?: number;
}

/** A pin, with the side that its chip sees. */
export class Pin implements SimulatedPin {
  readonly offset: number;
  readonly name: string | undefined;
  onChange: SimulatedPin["onChange"] = undefined;
  owner: SimulatedLines | undefined = undefined;
  /** The level as of the timeline's present. */
  wire = false;
  private readonly timeline: Timeline;
  private readonly onScript: () => void;
  private outside: boolean | undefined = undefined;
  private driven: boolean | undefined = undefined;
  private isPulledUp = false;

  constructor(offset: number, name: string | undefined, timeline: Timeline, onScript: () => void) {
    this.offset = offset;
    this.name = name;
    this.timeline = timeline;
    this.onScript = onScript;
  }

  get level(): boolean {
    this.timeline.catchUp();
    return this.wire;
  }

  set(level: Level | undefined): void {
    this.timeline.catchUp();
    this.play([[0, level]]);
  }

  play(steps: Parameters<SimulatedPin["play"]>[0]): void {
    let time = 0;
    const script = steps.map(([delay, level]) => {
      time += checkDelay(delay, "A delay", 0);
      return [time, level === undefined ? undefined : checkLevel(level)] as const;
    });
    this.timeline.startScript();
    for (const [at, level] of script) {
      this.timeline.after(at, () => {
        this.outside = level;
        this.settle();
      });
    }
    this.onScript();
  }

  bounce(level: Level, options: BounceOptions = {}): void {
    checkOptions(options, ["after", "times", "every"], "bounce");
    const { after = 0, times = 3, every = 1 } = options;
    const length = 2 * checkInteger(times, "times", 0, 100_000) + 1;
    this.play(Array.from({ length }, (_, index) => [
      index === 0 ? after : every,
      checkLevel(level) === (index % 2 === 0),
    ]));
  }

  /** Applies a request's bias, which outlasts the request. */
  bias(bias: LineSettings["bias"]): void {
    if (bias !== undefined) this.isPulledUp = bias === "pull-up";
  }

  /** Drives the pin from the chip. Undefined lets go of it. */
  drive(level: boolean | undefined): void {
    this.driven = level;
    this.settle();
  }

  private settle(): void {
    const level = this.driven ?? this.outside ?? this.isPulledUp;
    if (level === this.wire) return;
    this.wire = level;
    this.owner?.changed(this);
    this.onChange?.(level, this.timeline.now());
  }
}
