import { UsageError } from "@pendant/futures";
import { DeviceError } from "../errors.ts";
import { loadSys } from "../sys/sys.ts";
import { KernelChip } from "./kernel-chip.ts";
import type { GpioChipInfo } from "./types.ts";

/** The kernel numbers its chips below this. Trying each needs no permission to read /dev. */
const MAX_CHIPS = 256;
const ANY_CHIP = "/dev/gpiochip*";

/** Every chip that this user may open, or the refusal if there are only others. */
export function listChips(): GpioChipInfo[] {
  return withChips((chips, refusal) => {
    if (chips.length === 0 && refusal !== undefined) throw refusal;
    return chips.map(({ path, label, lineCount }) => ({ path, label, lineCount }));
  });
}

/** The path of the one chip with this label. */
export function findByLabel(label: string): string {
  return findOne(`is labelled "${label}"`, (chip) => chip.label === label);
}

/** The path of the one chip that has a line of this name. */
export function findByLine(name: string): string {
  return findOne(`has a line named "${name}"`, (chip) => {
    for (let offset = 0; offset < chip.lineCount; offset++) {
      const info = chip.lineInfo(offset);
      if (typeof info === "object" && info.name === name) return true;
    }
    return false;
  });
}

function findOne(what: string, isMatch: (chip: KernelChip) => boolean): string {
  return withChips((chips, refusal) => {
    const matches = chips.filter(isMatch);
    if (matches.length === 1) return matches[0].path;
    if (matches.length > 1) {
      throw new UsageError(`More than one GPIO chip ${what}: ${list(matches)}. Give one's path.`);
    }
    if (refusal !== undefined) throw refusal;
    const reason = `no GPIO chip ${what}. This system has ${list(chips) || "none"}.`;
    throw new DeviceError({ kind: "not-found", operation: "open", path: ANY_CHIP, reason });
  });
}

/** Lends `use` the chips that open, and the reason why the first of any others does not. */
function withChips<T>(use: (chips: KernelChip[], refusal: unknown) => T): T {
  loadSys(ANY_CHIP);
  const opened: KernelChip[] = [];
  let refusal: unknown;
  for (let number = 0; number < MAX_CHIPS; number++) {
    try {
      opened.push(KernelChip.open(`/dev/gpiochip${number}`));
    } catch (error) {
      if ((error as DeviceError).kind !== "not-found") refusal ??= error;
    }
  }
  // A board may keep an old number alive as a link. The chip counts once, under its own number.
  const byName = new Map<string, KernelChip>();
  for (const chip of opened) {
    if (!byName.has(chip.name) || chip.path === `/dev/${chip.name}`) byName.set(chip.name, chip);
  }
  try {
    return use([...byName.values()], refusal);
  } finally {
    for (const chip of opened) chip.close();
  }
}

function list(chips: GpioChipInfo[]): string {
  return chips.map(({ path, label }) => `${path} ("${label}")`).join(", ");
}
