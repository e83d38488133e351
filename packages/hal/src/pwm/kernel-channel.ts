// A channel of /sys/class/pwm.
import { sleep, systemClock, UsageError } from "@pendant/futures";
import { check, DeviceError, type ErrnoTable } from "../errors.ts";
import type { Steps } from "../steps.ts";
import { LOCK_EX, LOCK_NB, LOCK_UN, O_WRONLY } from "../sys/constants.ts";
import { ERRNO } from "../sys/errno.ts";
import { readAttribute, readDirectory, readLink } from "../sys/files.ts";
import type { Sys } from "../sys/sys.ts";
import type { PwmDriver, PwmState } from "./output.ts";

const CLASS = "/sys/class/pwm";
const ATTRIBUTES = ["period", "duty_cycle", "polarity", "enable"] as const;
const POLARITIES = ["normal", "inversed"];
/** An export makes files that are root's, until udev has run its rules on them. */
const [UDEV_LIMIT_MS, UDEV_CHECK_MS] = [3000, 10];

const ERRORS: ErrnoTable = {
  EACCES: [
    "permission",
    "permission denied. Add a udev rule that gives this user's group the files of the chip, and " +
    "those of each channel as it is exported.",
  ],
  EAGAIN: ["busy", "it is open already, in this program or another. Close it there."],
  EBUSY: ["busy", "a kernel driver has it. Take it from that driver in the device tree."],
};

const encoder = new TextEncoder();

/** Gives the folder of a chip: by its path, its name such as "pwmchip0", or its device's name. */
export function findChip(sys: Sys, wanted: string): string {
  if (wanted.includes("/")) return wanted;
  const chips = readDirectory(sys, CLASS).sort().map((name) => ({
    name,
    device: readLink(sys, `${CLASS}/${name}/device`)?.split("/").at(-1),
  }));
  const found = chips.filter(({ name, device }) => name === wanted || device === wanted);
  if (found.length === 1) return `${CLASS}/${found[0].name}`;
  const list = chips.map(({ name, device }) => `${name} (${device})`).join(", ");
  if (found.length > 1) throw new UsageError(`${wanted} has several PWM chips. Name one: ${list}.`);
  throw notFound(wanted, list ? `The chips are ${list}.` : "Enable one in the device tree.");
}

/** Exports a channel if need be, and takes it. If it fails or is dropped, it undoes that. */
export function* openChannel(sys: Sys, chip: string, channel: number): Steps<PwmDriver> {
  const path = `${chip}/pwm${channel}`;
  const count = readAttribute(sys, `${chip}/npwm`);
  if (count === undefined) throw notFound(chip, `See ${CLASS}.`);
  if (channel >= Number(count)) throw notFound(path, `Its channels are 0 to ${Number(count) - 1}.`);
  const isOurs = sys.access(`${path}/enable`) === -ERRNO.ENOENT;
  if (isOurs) check(writeOnce(sys, `${chip}/export`, channel), "export", path, ERRORS);
  const fds: number[] = [];
  let isLocked = false;
  let isKept = false;
  function close(isLeftExported: boolean): void {
    if (isOurs && !isLeftExported) writeOnce(sys, `${chip}/unexport`, channel);
    // A child that is being spawned may share the descriptor for a moment, and with it the lock.
    if (isLocked) sys.flock(fds[0], LOCK_UN);
    for (const fd of fds) sys.close(fd);
  }
  try {
    const deadline = systemClock.now() + (isOurs ? UDEV_LIMIT_MS : 0);
    const isDenied = (name: string): boolean => sys.access(`${path}/${name}`) === -ERRNO.EACCES;
    while (ATTRIBUTES.some(isDenied) && systemClock.now() < deadline) {
      yield sleep(UDEV_CHECK_MS, { clock: systemClock });
    }
    for (const name of ATTRIBUTES) {
      fds.push(check(sys.open(`${path}/${name}`, O_WRONLY), "open", path, ERRORS));
    }
    isLocked = check(sys.flock(fds[0], LOCK_EX | LOCK_NB), "open", path, ERRORS) === 0;
    const initial = readState(sys, path);
    isKept = true;
    return {
      path,
      initial,
      write: (name, value) =>
        sys.write(
          fds[ATTRIBUTES.indexOf(name)],
          encoder.encode(name === "polarity" ? POLARITIES[value] : `${value}`),
        ),
      close,
    };
  } finally {
    // If only the lock was refused, another open has come in since the export, and now needs it.
    if (!isKept) close(fds.length === ATTRIBUTES.length && !isLocked);
  }
}

function readState(sys: Sys, path: string): PwmState {
  const read = (name: keyof PwmState): string | undefined => readAttribute(sys, `${path}/${name}`);
  return {
    period: Number(read("period")),
    duty_cycle: Number(read("duty_cycle")),
    polarity: POLARITIES.indexOf(read("polarity")!),
    enable: Number(read("enable")),
  };
}

function writeOnce(sys: Sys, path: string, value: number): number {
  const fd = sys.open(path, O_WRONLY);
  if (fd < 0) return fd;
  const result = sys.write(fd, encoder.encode(`${value}`));
  sys.close(fd);
  return result;
}

function notFound(path: string, remedy: string): DeviceError {
  const reason = `there is no such PWM chip or channel. ${remedy}`;
  return new DeviceError({ kind: "not-found", operation: "open", path, reason });
}
