import { constants } from "node:os";
import { DeviceError } from "@pendant/hal";
import type { BindingsErrorInterface } from "./interface.ts";

/** The C library's words for an error number. Programs look for them in messages. */
const STRERROR: Readonly<Record<string, string>> = {
  EACCES: "Permission denied",
  EAGAIN: "Resource temporarily unavailable",
  EBUSY: "Device or resource busy",
  EINVAL: "Invalid argument",
  EIO: "Input/output error",
  EISDIR: "Is a directory",
  EMFILE: "Too many open files",
  ENODEV: "No such device",
  ENOENT: "No such file or directory",
  ENOTDIR: "Not a directory",
  ENOTTY: "Inappropriate ioctl for device",
  ENXIO: "No such device or address",
  EPERM: "Operation not permitted",
  EPIPE: "Broken pipe",
  EPROTO: "Protocol error",
};

/**
 * An error that says whether a close caused it. `serialport` takes any other for an unplug.
 * @example
 * ```ts
 * import assert from "node:assert/strict";
 * import { Buffer } from "node:buffer";
 * import { openPty } from "@pendant/hal";
 * import { autoDetect, BindingsError } from "@pendant/serialport";
 *
 * await using device = await openPty();
 * const port = await autoDetect().open({ path: device.path, baudRate: 9600 });
 * const reading = port.read(Buffer.alloc(1), 0, 1).catch((error) => error);
 * await port.close();
 * const error = await reading;
 * assert(error instanceof BindingsError && error.canceled);
 * ```
 */
export class BindingsError extends Error implements BindingsErrorInterface {
  /** Whether the operation ended because the port was closed. */
  canceled: boolean;

  /** Makes one, which is not `canceled` by default. */
  constructor(message: string, { canceled = false }: { canceled?: boolean } = {}) {
    super(message);
    this.canceled = canceled;
  }
}

/** Words a failed system call as `@serialport/bindings-cpp` does. Hal's error is the `cause`. */
export function callError(cause: unknown, action: string): unknown {
  const words = cause instanceof DeviceError ? STRERROR[cause.code ?? ""] : undefined;
  return words === undefined ? cause : new Error(`Error: ${words}, cannot ${action}`, { cause });
}

/** Adds what Node's `fs.write` puts on its errors, since the native binding passes those on. */
export function markAsFailedWrite(error: unknown): void {
  if (!(error instanceof DeviceError) || error.code === undefined) return;
  const number: number | undefined = constants.errno[error.code as keyof typeof constants.errno];
  if (number !== undefined) Object.assign(error, { errno: -number, syscall: "write" });
}

/** As `callError`, for an open, where a lock that is held has words of its own. */
export function openError(cause: unknown, path: string): unknown {
  const isLocked = cause instanceof DeviceError && cause.code === "EAGAIN";
  if (!isLocked) return callError(cause, `open ${path}`);
  return new Error(`Error ${STRERROR.EAGAIN} Cannot lock port`, { cause });
}
