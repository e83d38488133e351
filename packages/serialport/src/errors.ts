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

/** An error that says whether a close caused it. `serialport` takes any other for an unplug. */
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

/** As `callError`, for an open, where a lock that is held has words of its own. */
export function openError(cause: unknown, path: string): unknown {
  const isLocked = cause instanceof DeviceError && cause.code === "EAGAIN";
  if (!isLocked) return callError(cause, `open ${path}`);
  return new Error(`Error ${STRERROR.EAGAIN} Cannot lock port`, { cause });
}
