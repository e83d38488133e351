import { checkChoice, checkInteger, checkOptions, type Future } from "@pendant/futures";
import { checkPath } from "../arguments.ts";
import { check } from "../errors.ts";
import { opening } from "../lifetime.ts";
import * as constants from "../sys/constants.ts";
import { PolledFile } from "../sys/polled-file.ts";
import { loadSys } from "../sys/sys.ts";
import { type CharacterDevice, Device, MAX_ARGUMENT } from "./device.ts";

export type { CharacterDevice };

const { O_NOCTTY, O_NONBLOCK, O_RDONLY, O_RDWR, O_WRONLY } = constants;
const ACCESS: Record<string, number> = {
  "read": O_RDONLY,
  "write": O_WRONLY,
  "read-write": O_RDWR,
};

/** How `openDevice` opens a device. */
export interface DeviceOptions {
  /** What the program will do with it. Both by default. */
  readonly access?: "read" | "write" | "read-write";
}

/**
 * Opens any character device, such as an input device, a hidraw or IIO one, or a watchdog.
 *
 * Cancel safety: a dropped open has opened nothing.
 * @throws {DeviceError} of kind `not-found`, `permission` or `busy`.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { openDevice } from "@pendant/hal";
 *
 * await using zeros = await openDevice("/dev/zero", { access: "read" });
 * assert.deepEqual(await zeros.read(4), new Uint8Array(4));
 * ```
 */
export function openDevice(path: string, options?: DeviceOptions): Future<CharacterDevice> {
  checkPath(path);
  checkOptions(options, ["access"], "openDevice");
  const access = checkChoice(options?.access ?? "read-write", "access", Object.keys(ACCESS));
  return opening(() => {
    const sys = loadSys(path);
    const fd = check(sys.open(path, ACCESS[access] | O_NONBLOCK | O_NOCTTY), "open", path);
    return new Device(new PolledFile({ sys, path, fd }));
  });
}

/**
 * Makes an ioctl's request number, as C's `_IO` (`"none"`), `_IOR` (`"read"`), `_IOW` (`"write"`) and
 * `_IOWR` (`"both"`) do. `type` is a byte or a letter, and `size` that of the argument in bytes.
 * @throws {UsageError} if a part does not fit.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { ioctlRequest } from "@pendant/hal";
 *
 * // In C, WDIOC_GETTIMEOUT is _IOR('W', 7, int).
 * assert.equal(ioctlRequest("read", "W", 7, 4), 0x80045707);
 * ```
 */
export function ioctlRequest(
  direction: "none" | "read" | "write" | "both",
  type: number | string,
  number: number,
  size = 0,
): number {
  const code = typeof type === "string" && type.length === 1 ? type.charCodeAt(0) : type as number;
  return constants.ioctlRequest(
    checkChoice(direction, "An ioctl's direction", ["none", "read", "write", "both"]),
    checkInteger(code, "An ioctl's type, if it is not one letter,", 0, 0xff),
    checkInteger(number, "An ioctl's number", 0, 0xff),
    checkInteger(size, "An ioctl's size", 0, MAX_ARGUMENT),
  );
}
