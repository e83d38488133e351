import type { Future } from "@pendant/futures";
import { opening } from "../lifetime.ts";
import { Device } from "./device.ts";
import { openController } from "./kernel-controller.ts";
import { toSettings } from "./settings.ts";
import type { SpiDevice, SpiOptions } from "./types.ts";

export type * from "./types.ts";

/**
 * Opens one chip of an SPI bus, such as "/dev/spidev0.1", and starts the thread that its transfers
 * run on. It holds the device's advisory lock, since every opener would share one mode. Other chip
 * selects of the same controller are separate devices.
 *
 * The user needs to read and write `/dev/spidev*`. Raspberry Pi OS gives that to the group `spi`,
 * as does the udev rule `SUBSYSTEM=="spidev", GROUP="spi", MODE="0660"`.
 *
 * Cancel safety: a dropped open leaves nothing open.
 * @throws {DeviceError} of kind `not-found`, `permission`, `busy`, `wrong-device` or `unsupported`.
 * @throws {UsageError} if an option is unknown or out of range.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { openSpi } from "@pendant/hal";
 *
 * // Not run: it needs an SPI bus whose MOSI is wired to its MISO.
 * await using loop = await openSpi("/dev/spidev0.0", { speed: 500_000 });
 * assert.deepEqual(await loop.transfer([1, 2, 3]), Uint8Array.of(1, 2, 3));
 * ```
 */
export function openSpi(path: string, options?: SpiOptions): Future<SpiDevice> {
  const settings = toSettings(options);
  return opening(
    () => new Device(openController(path, settings), settings),
    (device) => device.start(),
  );
}
