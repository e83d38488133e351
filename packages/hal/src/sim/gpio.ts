import { checkInteger, type Future } from "@pendant/futures";
import { opening } from "../lifetime.ts";
import { Chip, offsetOf } from "../gpio/chip.ts";
import type { ChipDriver } from "../gpio/driver.ts";
import type { GpioChip, GpioLine } from "../gpio/types.ts";
import { ERRNO } from "../sys/errno.ts";
import { SimulatedLines } from "./gpio-lines.ts";
import { Pin, type SimulatedPin } from "./pin.ts";
import { type Connection, Pluggable } from "./pluggable.ts";
import { Timeline } from "./timeline.ts";

/**
 * A GPIO chip in memory. Its time starts at 0 when it is first opened, and runs with the clock of
 * the task that opened it. Debouncing is exact, where the kernel's is rounded to its tick.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { SimulatedGpio } from "@pendant/hal/sim";
 *
 * const gpio = new SimulatedGpio(["DOOR", "LAMP"]);
 * await using chip = await gpio.open();
 * gpio.pin("DOOR").play([[5, true]]); // the door opens after 5 ms
 * await chip.input("DOOR").waitForLevel(true);
 * chip.output("LAMP").write(true);
 * assert.equal(gpio.pin("LAMP").level, true);
 * ```
 */
export class SimulatedGpio extends Pluggable {
  private readonly pins: Pin[];
  private readonly timeline = new Timeline();

  /** Makes a chip with so many lines, or with lines of these names. An empty name is none. */
  constructor(lines: number | readonly string[]) {
    super("simulated GPIO chip");
    const names = typeof lines === "number"
      ? new Array<string>(checkInteger(lines, "A number of lines", 1, 0xffff)).fill("")
      : lines;
    const wake = (): void => this.wakeWaiters();
    this.pins = names.map((name, offset) =>
      new Pin(offset, name || undefined, this.timeline, wake)
    );
  }

  /**
   * The outside of a line.
   * @throws {DeviceError} of kind `not-found` if there is no such line.
   */
  pin(line: GpioLine): SimulatedPin {
    return this.pins[offsetOf(line, this.pins.map(({ name }) => name), this.path)];
  }

  /** Opens it, as `openGpio` opens a real one. Cancel safety: a dropped open has no effect. */
  open(): Future<GpioChip> {
    return opening((clock) => {
      const connection = this.connect();
      this.timeline.follow(clock);
      return new Chip(this.driver(connection));
    });
  }

  override unplug(): void {
    super.unplug();
    this.wakeWaiters();
    for (const { owner } of this.pins) owner?.close();
  }

  private wakeWaiters(): void {
    for (const { owner } of this.pins) owner?.waker.wake();
  }

  private driver(connection: Connection): ChipDriver {
    return {
      path: this.path,
      label: "simulated",
      lineCount: this.pins.length,
      lineInfo: (offset) => {
        if (!connection.isLive) return -ERRNO.ENODEV;
        const { name, owner } = this.pins[offset];
        const holder = owner && (owner.settings.holder ?? "pendant");
        return { offset, name, holder, direction: owner?.settings.initial ? "output" : "input" };
      },
      request: (offsets, settings) => {
        if (!connection.isLive) return -ERRNO.ENODEV;
        const pins = offsets.map((offset) => this.pins[offset]);
        if (pins.some(({ owner }) => owner !== undefined)) return -ERRNO.EBUSY;
        this.timeline.catchUp();
        return new SimulatedLines(pins, settings, this.timeline, connection);
      },
      close(): void {},
    };
  }
}
