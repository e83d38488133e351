import { checkOptions } from "@pendant/futures";
import { errnoName } from "./sys/errno.ts";

/**
 * What went wrong, in terms that a program can act on.
 *
 * - `not-found`: there is no such device, chip or line.
 * - `permission`: the system or the runtime refuses access.
 * - `busy`: somebody else holds the device.
 * - `wrong-device`: the path exists, but is another kind of file.
 * - `unsupported`: the platform, driver or hardware cannot do what was asked.
 * - `disconnected`: the device has gone. Close it, and open it again when it is back.
 * - `closed`: this program has closed the device.
 * - `no-acknowledge`: nothing answered at an I2C address.
 * - `timeout`: the driver gave up waiting for the hardware.
 * - `io`: anything else; see `code`.
 */
export type DeviceErrorKind =
  | "not-found"
  | "permission"
  | "busy"
  | "wrong-device"
  | "unsupported"
  | "disconnected"
  | "closed"
  | "no-acknowledge"
  | "timeout"
  | "io";

/** What a `DeviceError` is made from. */
export interface DeviceErrorDetails {
  /** What went wrong. */
  readonly kind: DeviceErrorKind;
  /** A verb phrase that fits "Cannot … /dev/x", such as "open" or "set the speed of". */
  readonly operation: string;
  /** The device's path. */
  readonly path: string;
  /** The cause and the remedy, in sentences that follow a colon. */
  readonly reason: string;
  /** The name of the kernel's error number, if it gave one. */
  readonly code?: string;
  /** The error that led to this one. */
  readonly cause?: unknown;
}

const DETAILS = ["kind", "operation", "path", "reason", "code", "cause"] as const;

/**
 * An operation on a device failed.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { DeviceError } from "@pendant/hal";
 * import { SimulatedI2c } from "@pendant/hal/sim";
 *
 * await using bus = await new SimulatedI2c().open(); // a bus with no chips
 * const error = await bus.device(0x76).readRegister(0xd0).catch((error) => error);
 * assert(error instanceof DeviceError);
 * assert.equal(error.kind, "no-acknowledge");
 * ```
 */
export class DeviceError extends Error {
  override name = "DeviceError";
  /** What went wrong, the same for real and simulated devices. */
  readonly kind: DeviceErrorKind;
  /** The name of the kernel's error number, such as "ENOENT", if it gave one. */
  readonly code: string | undefined;
  /** What was being done, such as "open" or "read". */
  readonly operation: string;
  /** The device's path. */
  readonly path: string;

  /** Describes one failure. */
  constructor(details: DeviceErrorDetails) {
    checkOptions(details, DETAILS, "DeviceError");
    const { kind, operation, path, reason, code, cause } = details;
    super(
      `Cannot ${operation} ${path}${code === undefined ? "" : ` (${code})`}: ${reason}`,
      cause === undefined ? undefined : { cause },
    );
    this.kind = kind;
    this.code = code;
    this.operation = operation;
    this.path = path;
  }
}

/** The error for using what this program has closed. */
export function closedError(operation: string, path: string): DeviceError {
  return new DeviceError({ kind: "closed", operation, path, reason: "it has been closed." });
}

/** The kind and the reason that an error number stands for, by its name. */
export type ErrnoTable = Readonly<Record<string, readonly [DeviceErrorKind, string]>>;

const DISCONNECTED = ["disconnected", "the device is disconnected."] as const;
const DENIED = [
  "permission",
  "permission denied. Add this user to the group that owns the device, then log in again.",
] as const;
const NO_DESCRIPTORS = [
  "io",
  "too many files are open. Close some, or raise `ulimit -n`.",
] as const;
const UNSUPPORTED = ["unsupported", "its driver does not support that."] as const;

/** What every call on a tty gives once it has been hung up. */
export const HUNG_UP: ErrnoTable = { EIO: DISCONNECTED };

const USUAL: ErrnoTable = {
  ENOENT: ["not-found", "there is no such device. Check the path, and that it is plugged in."],
  ENOTDIR: ["not-found", "part of the path is not a directory."],
  EISDIR: ["wrong-device", "it is a directory."],
  EACCES: DENIED,
  EPERM: [
    "permission",
    "the operation is not permitted. A service needs the device in its unit's DeviceAllow, and a " +
    "container must be given it.",
  ],
  EBUSY: ["busy", "it is in use. Close whatever holds it."],
  ENODEV: DISCONNECTED,
  ESHUTDOWN: DISCONNECTED,
  ENOTTY: UNSUPPORTED,
  EOPNOTSUPP: UNSUPPORTED,
  EINVAL: ["unsupported", "its driver refuses these settings."],
  ETIMEDOUT: ["timeout", "the hardware did not answer in time."],
  EMFILE: NO_DESCRIPTORS,
  ENFILE: NO_DESCRIPTORS,
};

/** The error for a system call that gave `result`, below zero. `overrides` come first. */
export function systemError(
  result: number,
  operation: string,
  path: string,
  overrides?: ErrnoTable,
): DeviceError {
  const code = errnoName(-result);
  const [kind, reason] = overrides?.[code] ?? USUAL[code] ?? ["io", "the kernel reports an error."];
  return new DeviceError({ kind, code, operation, path, reason });
}

/** Gives the result of a system call back, or throws its `systemError`. */
export function check(
  result: number,
  operation: string,
  path: string,
  overrides?: ErrnoTable,
): number {
  if (result < 0) throw systemError(result, operation, path, overrides);
  return result;
}
