import { checkInteger, type Future } from "@pendant/futures";
import { opening } from "../lifetime.ts";
import { Bus } from "./bus.ts";
import { openAdapter } from "./kernel-adapter.ts";
import type { I2cBus } from "./types.ts";

export type * from "./types.ts";

/**
 * Opens an I2C bus by its number or its path, and starts the thread that its transfers run on. An
 * idle bus does not keep the process alive.
 *
 * The user needs to read and write `/dev/i2c-*`. Debian's `i2c-tools` package gives that to the
 * group `i2c`, as does the udev rule `SUBSYSTEM=="i2c-dev", GROUP="i2c", MODE="0660"`.
 *
 * Cancel safety: a dropped open leaves nothing open.
 * @throws {DeviceError} of kind `not-found`, `permission`, `wrong-device` or `unsupported`.
 * @throws {UsageError} if `bus` is neither a path nor a bus number.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { openI2c } from "@pendant/hal";
 *
 * // Not run: it needs an I2C bus with a BME280 on it.
 * await using bus = await openI2c(1);
 * assert.equal(await bus.device(0x76).readRegister(0xd0), 0x60); // the chip's id
 * ```
 */
export function openI2c(bus: number | string): Future<I2cBus> {
  const path = typeof bus === "string"
    ? bus
    : `/dev/i2c-${checkInteger(bus, "A bus number", 0, 0xfffff)}`;
  return opening(() => new Bus(openAdapter(path)), (opened) => opened.start());
}
