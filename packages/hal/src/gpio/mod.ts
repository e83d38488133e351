import { checkOptions, type Future, map, ready, UsageError } from "@pendant/futures";
import { show } from "../arguments.ts";
import { opening } from "../lifetime.ts";
import { Chip } from "./chip.ts";
import { findChip, listChips } from "./find.ts";
import { KernelChip } from "./kernel-chip.ts";
import type { GpioChip, GpioChipInfo } from "./types.ts";

export type * from "./types.ts";

/**
 * Opens a GPIO chip by its label, by its path (anything with a slash), or as the chip that has a
 * line of a given name. Prefer a label or a line: chips' numbers change between kernels.
 *
 * The user needs to read and write `/dev/gpiochip*`. Raspberry Pi OS gives that to the group
 * `gpio`, as does the udev rule
 * `SUBSYSTEM=="gpio", KERNEL=="gpiochip*", GROUP="gpio", MODE="0660"`.
 *
 * Cancel safety: a dropped open leaves nothing open.
 * @throws {DeviceError} of kind `not-found`, `permission`, `wrong-device` or `unsupported`.
 * @throws {UsageError} if more than one chip fits.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { openGpio } from "@pendant/hal";
 *
 * // Not run: it needs a GPIO chip.
 * await using chip = await openGpio({ line: "GPIO27" });
 * const led = chip.output("GPIO27");
 * led.write(true);
 * assert.equal(led.read(), true);
 * ```
 */
export function openGpio(chip: string | { readonly line: string }): Future<GpioChip> {
  if (typeof chip === "object" && chip !== null) checkOptions(chip, ["line"], "openGpio");
  if (typeof chip !== "string" && typeof chip?.line !== "string") {
    throw new UsageError(
      `Give a GPIO chip's label, its path or { line: "a name" }, not ${show(chip)}.`,
    );
  }
  return opening(() => new Chip(KernelChip.open(findChip(chip))));
}

/**
 * Lists the GPIO chips that this user may open, each once.
 *
 * Cancel safety: it has no effect.
 * @throws {DeviceError} of kind `permission` if there are chips, and none may be opened.
 * @example
 * ```ts no-run
 * import assert from "node:assert/strict";
 * import { listGpioChips } from "@pendant/hal";
 *
 * // Not run: it needs a Raspberry Pi 5.
 * const labels = (await listGpioChips()).map((chip) => chip.label);
 * assert(labels.includes("pinctrl-rp1"));
 * ```
 */
export function listGpioChips(): Future<GpioChipInfo[]> {
  return map(ready(), listChips);
}
